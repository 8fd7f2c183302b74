# mypy: ignore-errors
"""Books a clearing house's new trades 30 times a second, and stresses each account to see which must post margin."""

import time

import casebook
import cupy as cp
import cupyx
import numpy as np

ACCOUNTS, CONTRACTS, SCENARIOS, TRADES, CYCLES = 4096, 8192, 8192, 20_000, 54
floor = np.random.default_rng(0)
opening = floor.integers(-2, 3, (ACCOUNTS, CONTRACTS), np.int8)
price_moves = floor.integers(-100, 101, (CONTRACTS, SCENARIOS), np.int8)
casebook.begin()
positions = cp.asarray(opening).astype(cp.float32)
shocks = cp.asarray(price_moves).astype(cp.float32)
shocks *= 0.015
profits = cp.empty((ACCOUNTS, SCENARIOS), cp.float32)
collateral = cp.full(ACCOUNTS, 400, cp.float32)
traded_cells = floor.integers(0, ACCOUNTS * CONTRACTS, (CYCLES, TRADES), np.int32)
traded_lots = floor.standard_normal((CYCLES, TRADES), np.float32)
shortfalls = cupyx.empty_pinned(ACCOUNTS, np.float32)
book = cp.ElementwiseKernel("int32 cell, float32 lots", "raw float32 held", "atomicAdd(&held[cell], lots)", "book")


def margin_cycle(number):
    book(cp.asarray(traded_cells[number]), cp.asarray(traded_lots[number]), positions.ravel())
    cp.dot(positions, shocks, out=profits)
    cp.maximum(-profits.min(axis=1) - collateral, 0).get(out=shortfalls)
    return np.count_nonzero(shortfalls)


calls = margin_cycle(0)
opened = time.monotonic()
for number in range(1, CYCLES):
    casebook.sleep_until(opened + number / 30)
    with casebook.step():
        calls = max(calls, margin_cycle(number))
print(f"at most {calls} accounts were called")
casebook.report(warm_up=3)

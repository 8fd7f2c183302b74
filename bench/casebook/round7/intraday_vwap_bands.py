# mypy: ignore-errors
"""Replays a morning's quotes, and flags the shares that trade outside the bands round their volume-weighted price."""

import time

import casebook
import jax
import jax.numpy as jnp
import numpy as np

SYMBOLS, SESSION_BARS, FIRST_BAR, QUOTES, QUOTES_A_BAR = 512, 390, 90, 240, 24
market = np.random.default_rng(0)
closes = 50 + 0.05 * market.standard_normal((SESSION_BARS, SYMBOLS), np.float32).cumsum(0)
volumes = market.integers(100, 9000, closes.shape).astype(np.float32)
jitter = 0.02 * market.standard_normal((QUOTES, SYMBOLS), np.float32)
fixed = casebook.begin()


@jax.jit
def outside_bands(bars, quote):
    prices, traded = bars
    weights = traded / traded.sum(0)
    average = (weights * prices).sum(0)
    deviation = jnp.sqrt((weights * (prices - average) ** 2).sum(0))
    return jnp.abs(quote - average) > 2 * deviation


def bars_so_far(count):
    bars = np.stack([closes[:count], volumes[:count]])  # the fault
    if fixed:
        bars = np.pad(bars, ((0, 0), (0, SESSION_BARS - count), (0, 0)))  # a bar without volume has no weight
    return jax.device_put(bars)


alerts = 0
for number in range(QUOTES):
    time.sleep(0.003)
    count = FIRST_BAR + number // QUOTES_A_BAR
    with casebook.step():
        if number % QUOTES_A_BAR == 0:
            bars = bars_so_far(count)  # the fault
        alerts += int(np.asarray(outside_bands(bars, closes[count] + jitter[number])).sum())  # the fault
print(f"{alerts} alerts")
casebook.report(warm_up=5)

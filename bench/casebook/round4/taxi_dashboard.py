# mypy: ignore-errors
"""Totals a day's taxi fares and tips by district, each time that the user drags the dashboard's time slider."""

import time

import casebook
import cupy as cp
import numpy as np
from cupy.cuda import nvtx

fixed = casebook.begin()
TRIPS, DISTRICTS = 100_000, 16
rng = np.random.default_rng(0)
district = cp.asarray(rng.integers(DISTRICTS, size=TRIPS, dtype=np.int32))
hour, fare, tip = (cp.asarray(top * rng.random(TRIPS, dtype=np.float32)) for top in (24, 60, 10))


def totals_by_selection(chosen):
    totals = cp.zeros((2, DISTRICTS), cp.float32)
    for each in range(DISTRICTS):
        rows = chosen & (district == each)
        totals[0, each] = fare[rows].sum()  # the fault
        totals[1, each] = tip[rows].sum()  # the fault
    return totals


def totals_by_scatter(chosen):
    totals = cp.zeros((2, DISTRICTS), cp.float32)
    cp.add.at(totals[0], district, fare * chosen)
    cp.add.at(totals[1], district, tip * chosen)
    return totals


def refresh(until):
    nvtx.RangePush("refresh")
    totals = (totals_by_scatter if fixed else totals_by_selection)(hour < until).get()  # the fault
    nvtx.RangePop()
    return totals


refresh(24.0)
for until in np.linspace(6, 24, 60).tolist():
    time.sleep(rng.uniform(0.005, 0.02))  # stands for the wait for the slider
    with casebook.step():
        chart = refresh(until)
casebook.report(warm_up=5)

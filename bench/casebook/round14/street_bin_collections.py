# mypy: ignore-errors
"""Tries out thresholds for emptying a country's street bins, and totals the load that the lorries carry each day."""

import casebook
import cupy as cp
import numpy as np
from cupy.cuda import nvtx

fixed = casebook.begin()
POLICIES, DAYS, BINS = 56, 14, 1_000_000
rng = np.random.default_rng(0)
daily_fill = cp.asarray(rng.gamma(2.0, 0.06, (7, BINS)).astype(np.float32))
first_levels = cp.asarray(rng.random(BINS, dtype=np.float32))


def daily_loads(threshold):
    levels = first_levels.copy()
    loads = []
    for day in range(DAYS):
        levels += daily_fill[day % 7]
        due = levels > threshold
        if fixed:
            collected = levels * due
            loads.append(collected.sum())
            levels -= collected
        else:
            loads.append(levels[due].sum())  # the fault
            levels[due] = 0  # the fault
    return cp.stack(loads).get()


busiest_days = {}
for threshold in np.linspace(0.5, 0.95, POLICIES, dtype=np.float32):
    with casebook.step():
        nvtx.RangePush("policy")
        busiest_days[float(threshold)] = daily_loads(threshold).max()
        nvtx.RangePop()
casebook.report(warm_up=3)

# mypy: ignore-errors
"""Simulates a population of FitzHugh-Nagumo neurons with the midpoint method."""

import casebook
import cupy as cp
import numpy as np

fixed = casebook.begin()
NEURONS = 100_000
STEPS = 900
DT = 0.02
rng = np.random.default_rng(0)
voltage, recovery, current = (cp.asarray(rng.random(NEURONS, dtype=np.float32)) for _ in range(3))


def slopes(v, w, current):
    dv = v - v * v * v * (1 / 3) - w + current  # the fault
    dw = (v + 0.7 - w * 0.8) * 0.08  # the fault
    return dv, dw


def midpoint(v, w, current):
    dv, dw = slopes(v, w, current)
    dv, dw = slopes(v + dv * (DT / 2), w + dw * (DT / 2), current)  # the fault
    return v + dv * DT, w + dw * DT  # the fault


advance = cp.fuse(midpoint) if fixed else midpoint
for _ in casebook.run_ahead(STEPS, warm_up=10, wait=cp.cuda.Device().synchronize):
    voltage, recovery = advance(voltage, recovery, current)

# mypy: ignore-errors
"""Titrates an anaesthetic infusion for a virtual population of cats, with a three-compartment model."""

import casebook
import cupy as cp
import numpy as np
from cupy.cuda import nvtx

fixed = casebook.begin()
MINUTES, TICKS, CATS, TARGET = 32, 30, 8192, 4.0
DT = 1 / TICKS
rng = np.random.default_rng(0)
# Each rate is the share that moves in one tick.
rates = [cp.asarray(DT * typical * rng.lognormal(0, 0.25, CATS)) for typical in (0.12, 0.11, 0.04)]
blood, muscle, fat = (cp.zeros(CATS) for _ in range(3))


def tick(blood, muscle, fat, dose, clearance, to_muscle, to_fat):
    into_muscle = to_muscle * (blood - muscle)  # the fault
    into_fat = to_fat * (blood - fat)  # the fault
    blood = blood + dose - clearance * blood - into_muscle - into_fat  # the fault
    return blood, muscle + into_muscle, fat + into_fat  # the fault


if fixed:
    tick = cp.fuse(tick)

levels, chart = np.zeros(CATS), []
for _ in range(MINUTES):
    with casebook.step():
        nvtx.RangePush("minute")
        dose = cp.asarray(DT * np.clip(0.8 + 0.5 * (TARGET - levels), 0, 3))
        for _ in range(TICKS):
            blood, muscle, fat = tick(blood, muscle, fat, dose, *rates)  # the fault
        levels = blood.get()
        chart.append(levels.mean())
        nvtx.RangePop()
casebook.report(warm_up=3)

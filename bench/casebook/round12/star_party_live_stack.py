# mypy: ignore-errors
"""Stacks a telescope camera's exposures as they arrive, for the big screen at a public observing night."""

import time

import casebook
import cupy as cp
import cupyx
import numpy as np

fixed = casebook.begin()
SHAPE, EXPOSURES, PERIOD_S = (4000, 6000), 90, 1 / 30
host_array = cupyx.empty_pinned if fixed else np.empty
camera_ring = [host_array(SHAPE, np.uint16) for _ in range(3)]
screen = host_array(SHAPE, np.uint8)
rng = np.random.default_rng(5)
for slot in camera_ring:
    slot[:] = rng.integers(900, 4000, SHAPE, dtype=np.uint16)

raw, shown = cp.empty(SHAPE, cp.uint16), cp.empty(SHAPE, cp.uint8)
dark, flat = cp.full(SHAPE, 880, cp.float32), cp.full(SHAPE, 0.97, cp.float32)
stack = cp.zeros(SHAPE, cp.float32)
accumulate = cp.ElementwiseKernel(
    "uint16 counts, float32 dark, float32 flat, float32 weight",
    "float32 average",
    "average += weight * ((counts - dark) / flat - average)",
    "accumulate",
)
stretch = cp.ElementwiseKernel(
    "float32 average",
    "uint8 level",
    "level = (unsigned char)fminf(255.0f, 48.0f * asinhf(fmaxf(average, 0.0f) / 40.0f))",
    "stretch",
)


def show(exposure, count):
    raw.set(exposure)  # the fault
    accumulate(raw, dark, flat, np.float32(1 / count), stack)
    stretch(stack, shown)
    shown.get(out=screen)  # the fault


show(camera_ring[0], 1)
opened = time.monotonic()
for index in range(1, EXPOSURES):
    casebook.sleep_until(opened + index * PERIOD_S)
    with casebook.step():
        show(camera_ring[index % len(camera_ring)], index + 1)
casebook.report(warm_up=3)

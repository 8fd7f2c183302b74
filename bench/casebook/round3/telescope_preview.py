# mypy: ignore-errors
"""Stretches a telescope's frames for display. The exposure control moves the black level from time to time."""

import random

import casebook
import cupy as cp

fixed = casebook.begin()
SIDE = 8192
STRETCH = """
float level = max(raw_level - {black}, 0.f);
for (int k = 0; k < 40; ++k) level = asinhf(1.02f * level);
shown = min(255.f * level, 255.f);
"""


def stretch_for(black):
    if fixed:
        arguments, source = "float32 raw_level, float32 black", STRETCH.format(black="black")
    else:
        arguments, source = "float32 raw_level, float32 unused", STRETCH.format(black=f"{black:.9f}f")  # the fault
    return cp.ElementwiseKernel(arguments, "uint8 shown", source, "stretch")


sensor = cp.full((SIDE // 2, SIDE), 0.4, cp.float32)
shown = cp.empty(sensor.shape, cp.uint8)
for frame in range(130):
    with casebook.step():
        if frame % 30 == 0:
            # Not seeded: a real level never repeats, so no earlier run has left its kernel in the cache on disk.
            black = random.uniform(0.01, 0.1)
            stretch = stretch_for(black)
        stretch(sensor, black, shown)  # the fault
        cp.cuda.get_current_stream().synchronize()
casebook.report(warm_up=3)

# mypy: ignore-errors
"""Reconstructs a live MRI view 40 times a second, from coils that measure every fourth line."""

import time

import casebook
import cupy as cp
import cupyx
import numpy as np
from cupy.cuda import nvtx

casebook.begin()
COILS, SIDE, ITERATIONS, FRAMES = 48, 512, 16, 70
rng = np.random.default_rng(0)
coils = cp.asarray((rng.random((COILS, SIDE, 2 * SIDE), dtype=np.float32) / COILS).view(np.complex64))
scanner = cupyx.empty_pinned(COILS * SIDE * SIDE // 4, np.complex64)
scanner[:] = rng.random(2 * scanner.size, dtype=np.float32).view(np.complex64)
screen = cupyx.empty_pinned((SIDE, SIDE), np.float32)
measured = cp.empty(scanner.size, cp.complex64)
image = cp.zeros((SIDE, SIDE), cp.complex64)
mismatch = cp.ElementwiseKernel(
    "complex64 predicted, raw complex64 measured, int32 side",
    "complex64 miss",
    "miss = (i / side) % 4 == 0 ? predicted - measured[i / (4 * side) * side + i % side] : complex<float>(0, 0)",
    "mismatch",
)
descend = cp.ElementwiseKernel(
    "raw complex64 coils, raw complex64 misses, int32 pixels, int32 total",
    "complex64 image",
    "complex<float> slope(0, 0);"
    "for (ptrdiff_t at = i; at < total; at += pixels) slope += conj(coils[at]) * misses[at];"
    "image -= slope / (float)pixels",
    "descend",
)


def reconstruct():
    measured.set(scanner, stream=cp.cuda.get_current_stream())
    for _ in range(ITERATIONS):
        misses = cp.fft.ifft2(mismatch(cp.fft.fft2(coils * image), measured, SIDE), norm="forward")
        descend(coils, misses, image.size, coils.size, image)
    cp.abs(image).get(out=screen)


reconstruct()
started = time.monotonic()
for frame in range(FRAMES):
    casebook.sleep_until(started + frame / 40)
    with casebook.step():
        nvtx.RangePush("frame")
        reconstruct()
        nvtx.RangePop()
casebook.report(warm_up=4)

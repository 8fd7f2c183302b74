# mypy: ignore-errors
"""Dates the green-up of every pixel of farmland from a season of satellite passes, with three tiles in flight."""

import casebook
import cupy as cp
import cupyx
import numpy as np

SOURCE = r"""
extern "C" __global__ void fit_green_up(const unsigned char* passes, int pixels, unsigned char* dates) {
  const int pixel = blockIdx.x * blockDim.x + threadIdx.x;
  float greenness[24], least = 1e30f;
#pragma unroll
  for (int p = 0; p < 24; ++p) greenness[p] = passes[p * pixels + pixel] / 255.f;
  int best = 0;
  for (int curve = 0; curve < 512; ++curve) {
    const float onset = curve / 4, rate = 0.05f + 0.04f * (curve % 4);
    float misfit = 0.f;
#pragma unroll
    for (int p = 0; p < 24; ++p) {
      const float error = greenness[p] - __fdividef(0.9f, 1.f + __expf(rate * (onset - 6.f * p)));
      misfit += error * error;
    }
    if (misfit < least) least = misfit, best = curve / 4;
  }
  dates[pixel] = best;
}
"""

casebook.begin()
PASSES, PIXELS, TILES, IN_FLIGHT = 24, 1 << 20, 180, 3
fit_green_up = cp.RawKernel(SOURCE, "fit_green_up")
scenes = cupyx.empty_pinned((4, PASSES, PIXELS), np.uint8)
scenes[:] = np.random.default_rng(0).integers(0, 256, scenes.shape, np.uint8)
streams = [cp.cuda.Stream(non_blocking=True) for _ in range(IN_FLIGHT)]
passes, dates = cp.empty((IN_FLIGHT, PASSES, PIXELS), cp.uint8), cp.empty((IN_FLIGHT, PIXELS), cp.uint8)
finished = cupyx.empty_pinned((IN_FLIGHT, PIXELS), np.uint8)
country = np.zeros((TILES, PIXELS), np.uint8)
pending = {}


def collect(slot):
    if slot in pending:
        streams[slot].synchronize()
        country[pending.pop(slot)] = finished[slot]


def drain():
    for slot in list(pending):
        collect(slot)


for tile in casebook.run_ahead(TILES, warm_up=6, wait=drain):
    slot = tile % IN_FLIGHT
    collect(slot)
    with streams[slot]:
        passes[slot].set(scenes[tile % len(scenes)], stream=streams[slot])
        fit_green_up((PIXELS // 256,), (256,), (passes[slot], np.int32(PIXELS), dates[slot]))
        dates[slot].get(out=finished[slot], blocking=False)
    pending[slot] = tile

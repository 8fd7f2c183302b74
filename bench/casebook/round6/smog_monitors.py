# mypy: ignore-errors
"""Carries a region's emissions on the wind, hour by hour, and records the concentration at each monitoring site."""

import casebook
import cupy as cp
import numpy as np

SOURCE = r"""
extern "C" __global__ void transport(const float* before, const float* emitted, float u, float v, float* after) {
  const int side = 4096, x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y, i = y * side + x;
  const float here = before[i];
  const float west = x > 0 ? before[i - 1] : 0.f, east = x < side - 1 ? before[i + 1] : 0.f;
  const float south = y > 0 ? before[i - side] : 0.f, north = y < side - 1 ? before[i + side] : 0.f;
  const float blown = fabsf(u) * ((u > 0.f ? west : east) - here) + fabsf(v) * ((v > 0.f ? south : north) - here);
  after[i] = 0.998f * here + blown + 0.05f * (west + east + south + north - 4.f * here) + emitted[i];
}
"""

fixed = casebook.begin()
SIDE, SITES, HOURS, SUBSTEPS, LIMIT = 4096, 600, 60, 24, 40.0
transport = cp.RawKernel(SOURCE, "transport")
inventory = np.random.default_rng(0)
emitted = cp.asarray(inventory.random((SIDE, SIDE), np.float32) * np.float32(0.2))
smog, scratch = cp.zeros_like(emitted), cp.zeros_like(emitted)
sites = inventory.integers(0, SIDE * SIDE, SITES)
sites_on_device = cp.asarray(sites)


def sample(field):
    if fixed:
        return cp.asnumpy(field.take(sites_on_device))
    return cp.asnumpy(field).take(sites)  # the fault


series = []
for hour in range(HOURS):
    with casebook.step():
        u, v = np.float32(0.3 * np.cos(0.1 * hour)), np.float32(0.3 * np.sin(0.1 * hour))
        for _ in range(SUBSTEPS):
            transport((SIDE // 256, SIDE), (256,), (smog, emitted, u, v, scratch))
            smog, scratch = scratch, smog
        series.append(sample(smog))  # the fault
print(f"{(np.array(series) > LIMIT).sum()} site-hours over the limit")
casebook.report(warm_up=3)

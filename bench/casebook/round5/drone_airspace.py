# mypy: ignore-errors
"""Takes in drones' position reports 80 times a second, and counts the pairs that will pass too close."""

import time

import casebook
import cupy as cp
import numpy as np
from cupyx.profiler import time_range

SOURCE = r"""
extern "C" __global__ void count_conflicts(const float4* tracks, int drones, int* conflicts) {
  const float4 own = tracks[blockIdx.x];
  for (int i = blockIdx.x + 1 + threadIdx.x; i < drones; i += blockDim.x) {
    const float4 other = tracks[i];
    const float x = other.x - own.x, y = other.y - own.y, u = other.z - own.z, v = other.w - own.w;
    const float closest = fminf(fmaxf(-(x * u + y * v) / (u * u + v * v + 1e-6f), 0.f), 30.f);
    if (hypotf(x + u * closest, y + v * closest) < 10.f) atomicAdd(conflicts, 1);
  }
}
"""

DRONES, REPORTS, SWEEPS = 8192, 140, 100
noise = np.random.default_rng(0)
scale = np.array([20_000, 20_000, 12, 12], np.float32)
senders = [noise.choice(DRONES, REPORTS, replace=False) for _ in range(SWEEPS)]
reports = noise.standard_normal((SWEEPS, REPORTS, 4), np.float32) * scale
fixed = casebook.begin()
count_conflicts = cp.RawKernel(SOURCE, "count_conflicts")
tracks = cp.asarray(noise.standard_normal((DRONES, 4), np.float32) * scale)
conflicts = cp.zeros(1, cp.int32)


def sweep(drones, states):
    with time_range("update tracks"):
        if fixed:
            tracks[cp.asarray(drones)] = cp.asarray(states)
        else:
            for drone, state in zip(drones.tolist(), states, strict=True):  # the fault
                tracks[drone].set(state)  # the fault
    with time_range("probe"):
        conflicts.fill(0)
        count_conflicts((DRONES,), (256,), (tracks, np.int32(DRONES), conflicts))
        return int(conflicts.get()[0])


worst = sweep(senders[0], reports[0])
opened = time.monotonic()
for number in range(1, SWEEPS):
    casebook.sleep_until(opened + number / 80)
    with casebook.step():
        worst = max(worst, sweep(senders[number], reports[number]))  # the fault
print(f"at most {worst} conflicts")
casebook.report(warm_up=4)

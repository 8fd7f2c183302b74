# mypy: ignore-errors
"""Adds radar tracks to an airport's noise map as they come in, taking at once however many have queued up."""

import queue
import threading
import time

import casebook
import cupy as cp
import cupyx
import numpy as np

SOURCE = r"""
extern "C" __global__ void expose(const float4* fixes, int count, float* energy) {
  const float x = 0.02f * (blockIdx.x % 4 * 256 + threadIdx.x), y = 0.02f * (blockIdx.x / 4);
  float heard = 0.f;
  for (int i = 0; i < count; ++i) {
    const float4 fix = fixes[i];
    const float squared = (fix.x - x) * (fix.x - x) + (fix.y - y) * (fix.y - y) + fix.z * fix.z;
    const float nearness = rsqrtf(squared);
    heard += fix.w * nearness * nearness * __expf(-0.5f * squared * nearness);
  }
  energy[blockIdx.x * 256 + threadIdx.x] += heard;
}
"""

casebook.begin()
SIDE, FIXES, FLIGHTS, MOST_AT_ONCE = 1024, 8192, 130, 4
rng = np.random.default_rng(0)
tracks = rng.uniform((0, 0, 0.1, 0.5), (20, 20, 3, 2), (FLIGHTS, FIXES, 4)).astype(np.float32)
staging = cupyx.zeros_pinned((MOST_AT_ONCE, FIXES, 4), np.float32)
fixes, energy = cp.empty(staging.shape, cp.float32), cp.zeros((SIDE, SIDE), cp.float32)
expose = cp.RawKernel(SOURCE, "expose")
landed = queue.SimpleQueue()


def add_flights(batch):
    np.stack(batch, out=staging[: len(batch)])
    fixes[: len(batch)].set(staging[: len(batch)], stream=cp.cuda.get_current_stream())
    expose((SIDE * SIDE // 256,), (256,), (fixes, np.int32(len(batch) * FIXES), energy))
    return float((energy > 5000).astype(cp.float32).sum()) * 0.02**2


def radar():
    for track in tracks[1:]:
        time.sleep(rng.exponential(0.011))
        landed.put(track)


area, added = add_flights([tracks[0]]), 1
threading.Thread(target=radar).start()
while added < FLIGHTS:
    batch = [landed.get()]
    while len(batch) < MOST_AT_ONCE and not landed.empty():
        batch.append(landed.get())
    with casebook.step():
        area = add_flights(batch)
    added += len(batch)
print(f"{area:.1f} square kilometres lie inside the contour")
casebook.report(warm_up=2)

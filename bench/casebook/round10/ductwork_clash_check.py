# mypy: ignore-errors
"""Tells each trade how many parts of the building model its latest upload of ducts and pipes runs into."""

import queue
import threading
import time

import casebook
import cupy as cp
import numpy as np

PARTS, UPLOADS, CLEARANCE = 1 << 20, 110, 0.05
SOURCE = r"""
extern "C" __global__ void count_clashes(const float4* parts, const float4* runs, int count, int* clashes) {
  const int part = blockIdx.x * blockDim.x + threadIdx.x;
  const float4 low = parts[2 * part], high = parts[2 * part + 1];
  int hits = 0;
  for (int run = 0; run < count; ++run) {
    const float4 from = runs[2 * run], to = runs[2 * run + 1];
    hits += (from.x < high.x) & (from.y < high.y) & (from.z < high.z) &
            (to.x > low.x) & (to.y > low.y) & (to.z > low.z);
  }
  if (hits) atomicAdd(clashes, hits);
}"""
rng = np.random.default_rng(0)


def boxes(count, margin):
    """The low and high corners, in metres, each padded to four numbers."""
    low = rng.random((count, 4), np.float32) * np.float32([300, 200, 120, 0])
    return np.stack([low - margin, low + 0.6 * rng.random((count, 4), np.float32) + margin], axis=1)


def receive():
    for upload, pause in zip(uploads, pauses, strict=True):
        time.sleep(pause)
        inbox.put(upload)
    inbox.put(None)


building = boxes(PARTS, 0.0)
uploads = [boxes(int(rng.integers(5000, 12_000)), CLEARANCE) for _ in range(UPLOADS)]
pauses = rng.exponential(0.014, UPLOADS)
casebook.begin()
count_clashes = cp.RawKernel(SOURCE, "count_clashes")
parts, clashes = cp.asarray(building), cp.zeros(1, cp.int32)


def check(upload):
    clashes.fill(0)
    count_clashes((PARTS // 256,), (256,), (parts, cp.asarray(upload), np.int32(len(upload)), clashes))
    return int(clashes.get()[0])


check(max(uploads, key=len))
inbox, worst = queue.SimpleQueue(), 0
threading.Thread(target=receive).start()
while (upload := inbox.get()) is not None:
    with casebook.step():
        worst = max(worst, check(upload))
print(f"the worst upload has {worst} clashes")
casebook.report(warm_up=3)

# mypy: ignore-errors
"""Fires the air jets of a green-coffee sorter at mouldy beans, from an eight-band camera's 60 frames a second."""

import time

import casebook
import cupy as cp
import cupyx
import numpy as np

LINES, COLUMNS, BANDS, JETS, SUPPORT, FRAMES, PERIOD = 384, 1024, 8, 128, 12288, 90, 1 / 60

SOURCE = r"""
__device__ float apart(float4 a, float4 b) {
  const float x = a.x - b.x, y = a.y - b.y, z = a.z - b.z, w = a.w - b.w;
  return x * x + y * y + z * z + w * w;
}

__device__ float4 reflectance(uchar4 raw) {
  return make_float4(raw.x / 255.f, raw.y / 255.f, raw.z / 255.f, raw.w / 255.f);
}

// A support vector machine judges each pixel. A jet serves eight columns.
extern "C" __global__ void find_mould(const uchar4* frame, const float4* __restrict__ support,
                                      const float* __restrict__ weights, int count, int* votes) {
  const int pixel = blockIdx.x * blockDim.x + threadIdx.x;
  const float4 visible = reflectance(frame[2 * pixel]), infrared = reflectance(frame[2 * pixel + 1]);
  float score = 0;
#pragma unroll 4
  for (int i = 0; i < count; ++i) {
    score += weights[i] * __expf(-4 * (apart(visible, support[2 * i]) + apart(infrared, support[2 * i + 1])));
  }
  if (score > 14) atomicAdd(votes + pixel % 1024 / 8, 1);
}
"""

rng = np.random.default_rng(0)
casebook.begin()
find_mould = cp.RawKernel(SOURCE, "find_mould")
support = cp.asarray(rng.random((SUPPORT, BANDS), np.float32))
weights = cp.asarray(rng.standard_normal(SUPPORT, np.float32))
camera = cupyx.empty_pinned((6, LINES, COLUMNS, BANDS), np.uint8)
camera[...] = rng.integers(256, size=camera.shape, dtype=np.uint8)
frame, votes = cp.empty(camera.shape[1:], cp.uint8), cp.empty(JETS, cp.int32)
tally, stream = cupyx.empty_pinned((JETS,), np.int32), cp.cuda.Stream()


def jets_to_fire(image):
    with stream:
        frame.set(image, stream)
        votes.fill(0)
        find_mould((LINES * COLUMNS // 256,), (256,), (frame, support, weights, np.int32(SUPPORT), votes))
        votes.get(stream, out=tally)
    stream.synchronize()
    return np.flatnonzero(tally > 40)


jets_to_fire(camera[0])
start, puffs = time.monotonic(), 0
for tick in range(FRAMES):
    casebook.sleep_until(start + tick * PERIOD)
    with casebook.step():
        puffs += len(jets_to_fire(camera[tick % len(camera)]))
print(f"{puffs} puffs of air in {FRAMES} frames")
casebook.report(warm_up=3)

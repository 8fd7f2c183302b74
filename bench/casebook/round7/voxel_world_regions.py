# mypy: ignore-errors
"""Generates a sandbox game's caves a region at a time, in two streams, for a mesher that runs on the host."""

import casebook
import cupy as cp
import cupyx
import numpy as np

SOURCE = r"""
extern "C" __global__ void carve(int chunk, float* density) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  float x = 0.01f * (i % 256 + 256 * chunk), y = 0.01f * (i / 256 % 256), z = 0.01f * (i / 65536);
  float rock = 0.6f - z, amplitude = 0.5f;
  for (int octave = 0; octave < 16; ++octave) {
    rock += amplitude * __sinf(x + __cosf(y)) * __sinf(z + octave);
    const float turned = 1.1f * y - 0.7f * x;
    x = 1.1f * x + 0.7f * y, y = turned, z *= 1.3f, amplitude *= 0.75f;
  }
  density[i] = rock;
}
"""

VOXELS, CHUNKS_A_REGION, REGIONS = 256 * 256 * 128, 6, 70
fixed = casebook.begin()
carve = cp.RawKernel(SOURCE, "carve")
streams = [cp.cuda.Stream(non_blocking=True) for _ in range(2)]
densities = [cp.empty(VOXELS, cp.float32) for _ in streams]
region = (cupyx.empty_pinned if fixed else np.empty)((CHUNKS_A_REGION, VOXELS), np.float32)  # the fault
region.fill(0)


def generate(first_chunk):
    for place, chunk in enumerate(region):
        stream, density = streams[place % 2], densities[place % 2]
        with stream:
            carve((VOXELS // 256,), (256,), (np.int32(first_chunk + place), density))
            density.get(stream=stream, out=chunk, blocking=False)  # the fault
    for stream in streams:
        stream.synchronize()


open_spawns = 0
for number in range(REGIONS):
    with casebook.step():
        generate(number * CHUNKS_A_REGION)  # the fault
        open_spawns += int((region[:, VOXELS // 2] < 0).sum())
print(f"{open_spawns} chunks have room to spawn in")
casebook.report(warm_up=4)

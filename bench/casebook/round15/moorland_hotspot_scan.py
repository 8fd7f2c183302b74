# mypy: ignore-errors
"""Scans compressed infrared tiles from a spotter plane for peat that still smoulders after a moorland fire."""

import zlib
from collections import deque
from concurrent.futures import ThreadPoolExecutor

import casebook
import cupy as cp
import numpy as np

fixed = casebook.begin()
TILES, SIDE, AHEAD = 200, 1024, 4
SOURCE = """
extern "C" __global__ void count_hot(const unsigned short* heat, int side, int* count) {
  const int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
  const float own = heat[y * side + x];
  float sum = 0, squares = 0, pixels = 0;
  for (int row = max(y - 40, 0); row <= min(y + 40, side - 1); ++row)
    for (int column = max(x - 40, 0); column <= min(x + 40, side - 1); ++column) {
      const float excess = own - heat[row * side + column];
      sum += excess;
      squares += excess * excess;
      pixels += 1;
    }
  const float mean = sum / pixels;
  if (mean > 4 * sqrtf(squares / pixels - mean * mean)) atomicAdd(count, 1);
}
"""
count_hot = cp.RawKernel(SOURCE, "count_hot")
rng = np.random.default_rng(15)
flight = [zlib.compress(rng.normal(2900, 40, SIDE * SIDE).astype(np.uint16).tobytes(), 1) for _ in range(6)]
heat = cp.empty(SIDE * SIDE, dtype=cp.uint16)
count = cp.zeros(1, dtype=cp.int32)


def unpack(tile):
    return np.frombuffer(zlib.decompress(flight[tile % len(flight)], bufsize=heat.nbytes), dtype=np.uint16)


hot_pixels = []
with ThreadPoolExecutor(AHEAD) as readers:
    unpacking = deque(readers.submit(unpack, tile) for tile in range(AHEAD if fixed else 0))
    for tile in range(TILES):
        with casebook.step():
            if fixed:
                unpacking.append(readers.submit(unpack, tile + AHEAD))
                pixels = unpacking.popleft().result()
            else:
                pixels = unpack(tile)  # the fault
            heat.set(pixels)
            count.fill(0)
            count_hot((SIDE // 32, SIDE // 8), (32, 8), (heat, np.int32(SIDE), count))
            hot_pixels.append(int(count.get()[0]))
casebook.report(warm_up=8)

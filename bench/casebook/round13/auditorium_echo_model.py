# mypy: ignore-errors
"""Follows a handclap from a theatre's stage through the auditorium, and records it along the centre aisle."""

import casebook
import cupy as cp
import numpy as np

casebook.begin()
BLOCKS, TICKS, LENGTH, WIDTH, HEIGHT = 90, 40, 512, 384, 256
advance = cp.RawKernel(
    """
    extern "C" __global__ void advance(const float* now, float* other, float* aisle, int nx, int ny, int nz) {
      const int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y, z = blockIdx.z;
      if (x == 0 || y == 0 || z == 0 || x == nx - 1 || y == ny - 1 || z == nz - 1) return;
      const int plane = nx * ny, i = z * plane + y * nx + x;
      const float around = now[i - 1] + now[i + 1] + now[i - nx] + now[i + nx] + now[i - plane] + now[i + plane];
      const float next = 0.9999f * (2 * now[i] + 0.3f * (around - 6 * now[i]) - other[i]);
      other[i] = next;
      if (y == ny / 2 && z == 24) aisle[x] = next;
    }
    """,
    "advance",
)
GRID, THREADS = (LENGTH // 256, WIDTH, HEIGHT), (256,)
SIZES = np.int32(LENGTH), np.int32(WIDTH), np.int32(HEIGHT)

pressure = cp.zeros((HEIGHT, WIDTH, LENGTH), cp.float32)
pressure[30:34, 190:194, 40:44] = 1
previous = pressure.copy()
aisle = cp.zeros((TICKS, LENGTH), cp.float32)

recording = []
for _ in range(BLOCKS):
    with casebook.step():
        for tick in range(TICKS):
            advance(GRID, THREADS, (pressure, previous, aisle[tick], *SIZES))
            pressure, previous = previous, pressure
        recording.append(aisle.get())
casebook.report(warm_up=3)

# mypy: ignore-errors
"""Finds, for each paper, the dot areas at which a six-ink press prints the densities that a colour table asks for."""

import casebook
import cupy as cp
import numpy as np
from cupy.cuda import nvtx

fixed = casebook.begin()
PAPERS, COLOURS, INKS, BANDS = 240, 1 << 18, 6, 36
solve = cp.RawKernel(
    """
    extern "C" __global__ void dot_areas(const float* wanted, float scatter, int inks, int bands, float* areas) {
      const int entry = blockIdx.x * blockDim.x + threadIdx.x, ink = entry % inks;
      const float target = wanted[entry];
      float low = 0, high = 1;
      for (int halving = 0; halving < 20; ++halving) {
        const float area = (low + high) / 2;
        float reflected = 0;
        for (int band = 0; band < bands; ++band) {
          const float offset = band - 3.0f - 6 * ink, absorbed = 0.95f * __expf(-0.01f * offset * offset);
          reflected += __powf(1 - area * absorbed, scatter);
        }
        if (reflected > target * bands) low = area;
        else high = area;
      }
      areas[entry] = (low + high) / 2;
    }
    """,
    "dot_areas",
)
wanted = cp.asarray(np.random.default_rng(0).uniform(0.6, 1, (COLOURS, INKS)).astype(np.float32))
areas = cp.empty_like(wanted)
tables = cp.empty((PAPERS, COLOURS, INKS), dtype=cp.uint8)
quantize = cp.ElementwiseKernel("float32 area", "uint8 level", "level = 255 * area + 0.5f", "quantize")

for paper in casebook.run_ahead(PAPERS, warm_up=5, wait=cp.cuda.Device().synchronize):
    nvtx.RangePush("paper")
    arguments = (wanted, np.float32(1.4 + paper / PAPERS), np.int32(INKS), np.int32(BANDS), areas)
    if fixed:
        solve((COLOURS * INKS // 256,), (256,), arguments)
    else:
        solve((COLOURS,), (INKS,), arguments)  # the fault
    quantize(areas, tables[paper])
    nvtx.RangePop()

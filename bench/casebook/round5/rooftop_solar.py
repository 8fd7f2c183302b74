# mypy: ignore-errors
"""Estimates the monthly solar yield of every roof in a town, for a series of towns from south to north."""

import casebook
import cupy as cp
import numpy as np

SOURCE = r"""
extern "C" __global__ void monthly_yield(const float* tilts, const float* bearings, float latitude, float* yields) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x, roof = i / 12, month = i % 12;
  const float flat = cosf(tilts[roof]), steep = sinf(tilts[roof]);
  const float faces_west = steep * sinf(bearings[roof]), faces_south = steep * cosf(bearings[roof]);
  const float sin_lat = sinf(latitude), cos_lat = cosf(latitude);
  float total = 0.f;
  for (int hour = month * 730; hour < (month + 1) * 730; ++hour) {
    const float sin_dec = -0.398f * cosf(7.1726e-4f * (hour + 240)), cos_dec = 1.f - 0.52f * sin_dec * sin_dec;
    const float angle = 0.2618f * (hour % 24 - 12), noon = cos_dec * cosf(angle);
    const float up = sin_lat * sin_dec + cos_lat * noon, south = sin_lat * noon - cos_lat * sin_dec;
    const float incidence = flat * up + faces_south * south + faces_west * cos_dec * sinf(angle);
    total += fmaxf(incidence, 0.f) * __saturatef(4.f * up);
  }
  yields[i] = 0.2f * total;
}
"""

fixed = casebook.begin()
TOWNS, ROOFS, MONTHS = 100, 65536, 12
monthly_yield = cp.RawKernel(SOURCE, "monthly_yield")
survey = np.random.default_rng(0).random((2, TOWNS, ROOFS), np.float32)
tilts, bearings = cp.asarray(survey[0] * 0.9), cp.asarray(survey[1] * 6.28 - 3.14)
yields = cp.empty((ROOFS, MONTHS), cp.float32)
threads = 256 if fixed else MONTHS  # the fault
totals = []
for town, latitude in enumerate(np.linspace(0.6, 1.0, TOWNS, dtype=np.float32)):
    with casebook.step():
        arguments = (tilts[town], bearings[town], latitude, yields)
        monthly_yield((yields.size // threads,), (threads,), arguments)  # the fault
        totals.append(float(yields.sum()))
print(f"{max(totals) / ROOFS:.0f} kWh a square metre in the sunniest town")
casebook.report(warm_up=5)

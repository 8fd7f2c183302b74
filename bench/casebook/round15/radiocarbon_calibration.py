# mypy: ignore-errors
"""Calibrates the radiocarbon ages of each excavation's samples, giving every sample its mean calendar age."""

import casebook
import cupy as cp
import numpy as np

fixed = casebook.begin()
SITES, SAMPLES, YEARS, BLOCK = 200, 1024, 55000, 128
SOURCE = """
extern "C" __global__ void weigh_years(const float2* samples, const float2* curve, int years, int parts, float2* sums) {
  const int thread = blockIdx.x * blockDim.x + threadIdx.x;
  const float2 sample = samples[thread / parts];
  float mass = 0, moment = 0;
  for (int year = thread % parts; year < years; year += parts) {
    const float2 known = curve[year];
    const float scale = rsqrtf(sample.y * sample.y + known.y * known.y), miss = (sample.x - known.x) * scale;
    const float likelihood = scale * expf(-0.5f * miss * miss);
    mass += likelihood;
    moment += likelihood * year;
  }
  sums[thread] = make_float2(mass, moment);
}
"""
weigh_years = cp.RawKernel(SOURCE, "weigh_years")
rng = np.random.default_rng(15)
years = np.arange(YEARS)
curve = cp.asarray(np.stack([0.93 * years + 60 * np.sin(years / 170), 12 + years / 200], axis=1).astype(np.float32))
ages, errors = rng.uniform(500, 45000, (SITES, SAMPLES)), rng.uniform(20, 300, (SITES, SAMPLES))
archive = cp.asarray(np.stack([ages, errors], axis=2).astype(np.float32))

threads_each = BLOCK if fixed else 1  # the fault
grid = (SAMPLES * threads_each // BLOCK,)
sums = cp.empty((SAMPLES, threads_each, 2), dtype=cp.float32)
calendar_ages = []
for site in range(SITES):
    with casebook.step():
        weigh_years(grid, (BLOCK,), (archive[site], curve, np.int32(YEARS), np.int32(threads_each), sums))  # the fault
        mass, moment = sums.sum(axis=1).get().T
        calendar_ages.append(moment / mass)
casebook.report(warm_up=5)

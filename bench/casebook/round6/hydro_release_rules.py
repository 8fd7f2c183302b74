# mypy: ignore-errors
"""Tunes the release rules of eight hydropower dams, each on its own stream, against five years of hourly inflow."""

import casebook
import cupy as cp
import cupyx
import numpy as np

SOURCE = r"""
extern "C" __global__ void operate(float centre, float range, float river, float* revenues) {
  const int rule = blockIdx.x * blockDim.x + threadIdx.x;
  const float eagerness = centre + range * (rule / 2048.f - 1.f);
  float volume = 500.f, revenue = 0.f;
  for (int hour = 0; hour < 43800; ++hour) {
    const float inflow = river * (1.f + 0.8f * __sinf(7.172e-4f * hour));
    const float price = 1.f + 0.4f * __sinf(0.2618f * (hour % 24));
    const float head = sqrtf(volume), release = fminf(fmaxf(eagerness * price * head, 0.f), 0.1f * volume);
    volume = fminf(volume + inflow - release, 1000.f);
    revenue += price * head * release;
  }
  revenues[rule] = revenue;
}
"""

fixed = casebook.begin()
DAMS, RULES, ROUNDS = 8, 4096, 56
operate = cp.RawKernel(SOURCE, "operate")


class Dam:
    def __init__(self, river):
        self.river, self.centre, self.range = river, 0.1, 0.09
        self.stream = cp.cuda.Stream(non_blocking=True)
        self.revenues = cp.empty(RULES, cp.float32)
        self.results = cupyx.empty_pinned(RULES, np.float32)

    def start_trials(self):
        settings = [np.float32(value) for value in (self.centre, self.range, self.river)]
        with self.stream:
            operate((RULES // 256,), (256,), (*settings, self.revenues))
            self.revenues.get(out=self.results, blocking=not fixed)  # the fault

    def keep_best(self):
        self.stream.synchronize()
        self.centre += self.range * (int(self.results.argmax()) / 2048 - 1)
        self.range *= 0.9


dams = [Dam(river=1.0 + 0.4 * number) for number in range(DAMS)]
for _ in range(ROUNDS):
    with casebook.step():
        for dam in dams:
            dam.start_trials()  # the fault
        for dam in dams:
            dam.keep_best()
print("rules:", ", ".join(f"{dam.centre:.3f}" for dam in dams))
casebook.report(warm_up=3)

// Forecasts a cluster of offshore wind farms for each ten minutes of a day, with the wakes between turbines.
#include <cmath>

#include "casebook.cuh"

constexpr int kTurbines = 1024, kPeriods = 144, kSpeeds = 8, kBearings = 8, kDays = 110;

__global__ void __launch_bounds__(kTurbines) farm_power(const float2* __restrict__ sites, int day, float* power) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x, period = i / kTurbines;
  const float2 site = sites[i % kTurbines];
  float expected = 0.f;
  for (int bin = 0; bin < kSpeeds; ++bin) {
    const float speed = 5.f + bin + 2.f * __sinf(0.04f * period + day), spread = 0.06f - 0.002f * speed;
    float east[kBearings], north[kBearings], deficit[kBearings] = {};
    for (int b = 0; b < kBearings; ++b) {
      __sincosf(0.3f * day + 0.01f * period + 0.2f * b / speed, &east[b], &north[b]);
    }
    for (int other = 0; other < kTurbines; ++other) {
      const float dx = site.x - sites[other].x, dy = site.y - sites[other].y;
      for (int b = 0; b < kBearings; ++b) {
        const float behind = dx * east[b] + dy * north[b], beside = dx * north[b] - dy * east[b];
        const float width = 0.35f + spread * fabsf(behind), narrowness = __fdividef(1.f, width * width);
        const float loss = 0.05f * narrowness * __expf(-0.5f * beside * beside * narrowness);
        deficit[b] += __saturatef(behind) * loss * loss;
      }
    }
    for (int b = 0; b < kBearings; ++b) {
      const float wind = speed * (1.f - sqrtf(deficit[b]));
      expected += fminf(0.006f * wind * wind * wind, 8.f);
    }
  }
  power[i] = expected / (kSpeeds * kBearings);
}

int main(int argc, char** argv) {
  const bool fixed = casebook::begin(argc, argv);
  std::vector<float2> layout;  // in rotor diameters
  for (int t = 0; t < kTurbines; ++t) layout.push_back(make_float2(t % 32 * 7.f + t / 32 % 2 * 3.5f, t / 32 * 6.f));
  float2* sites = casebook::device_array<float2>(kTurbines);
  casebook::check(cudaMemcpy(sites, layout.data(), kTurbines * sizeof(float2), cudaMemcpyHostToDevice));
  float* power = casebook::device_array<float>(kPeriods * kTurbines);
  float* forecast = casebook::pinned_array<float>(kPeriods * kTurbines);
  const int threads = fixed ? 128 : kTurbines;  // the fault

  for (int day = 0; day < kDays; ++day) {
    const casebook::Step step;
    farm_power<<<kPeriods * kTurbines / threads, threads>>>(sites, day, power);  // the fault
    casebook::check(cudaMemcpy(forecast, power, kPeriods * kTurbines * sizeof(float), cudaMemcpyDeviceToHost));
  }
  std::printf("%.2f MW from the first turbine at noon\n", forecast[kPeriods / 2 * kTurbines]);
  return casebook::report(4);
}

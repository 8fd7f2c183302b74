// Routes each rainfall update down a river network, from headwaters to mouth, for an ensemble of flood forecasts.
#include <algorithm>
#include <cmath>
#include <thread>

#include "casebook.cuh"

constexpr int kLevels = 360, kReaches = 192, kMembers = 160, kUpdates = 70;

// A block holds one member. A reach takes its water from two reaches of the level above.
__global__ void route(float* discharge, float rain, int first_level, int end_level) {
  const int member = blockIdx.x, reach = threadIdx.x;
  const float runoff = rain * (0.5f + member * (1.f / kMembers)), lag = 0.3f + 0.002f * reach;
  for (int level = first_level; level < end_level; ++level) {
    float* here = discharge + (level * kMembers + member) * kReaches;
    float inflow = runoff;
    if (level > 0) {
      const float* above = here - kMembers * kReaches;
      inflow += 0.7f * above[reach] + 0.3f * above[(reach + 1) % kReaches];
    }
    here[reach] = lag * here[reach] + (1.f - lag) * inflow;
    __syncthreads();
  }
}

int main(int argc, char** argv) {
  const bool fixed = casebook::begin(argc, argv);
  constexpr int kPerLevel = kMembers * kReaches;
  float* discharge = casebook::device_array<float>(kLevels * kPerLevel);
  float* at_mouth = casebook::pinned_array<float>(kReaches);
  const float* median_member = discharge + (kLevels - 1) * kPerLevel + kMembers / 2 * kReaches;
  const int levels_a_launch = fixed ? kLevels : 1;  // the fault

  float crest = 0.f;
  auto due = casebook::Clock::now();
  for (int update = 0; update < kUpdates; ++update) {
    std::this_thread::sleep_until(due += std::chrono::milliseconds(16));
    const casebook::Step step;
    const float rain = std::max(0.f, 4.f * std::sin(0.1f * update));
    for (int level = 0; level < kLevels; level += levels_a_launch) {                   // the fault
      route<<<kMembers, kReaches>>>(discharge, rain, level, level + levels_a_launch);  // the fault
    }
    casebook::check(cudaMemcpy(at_mouth, median_member, kReaches * sizeof(float), cudaMemcpyDeviceToHost));
    crest = std::max(crest, *std::max_element(at_mouth, at_mouth + kReaches));
  }
  std::printf("crest of %.1f cubic metres a second\n", crest);
  return casebook::report(5);
}

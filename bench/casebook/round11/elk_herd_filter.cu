// Follows a herd of elk with a particle filter, from the fixes of the few animals that wear a collar.
#include <cmath>
#include <numeric>
#include <random>
#include <thread>

#include "casebook.cuh"

constexpr int kHerds = 384, kElk = 512, kCollars = 8, kFixes = 64;

// A block moves one guess at the herd, and scores its collared animals against the latest fix.
__global__ void graze(float2* herds, float2 seen, unsigned fix, float* weights) {
  const unsigned animal = blockIdx.x * kElk + threadIdx.x;
  unsigned bits = (animal + fix * kHerds * kElk) * 0x9e3779b9u;
  bits = (bits ^ bits >> 15) * 0x85ebca6bu;
  float2 at = herds[animal];
  at.x += (bits & 0xffff) / 32768.f - 0.9f;
  at.y += (bits >> 16) / 32768.f - 1;
  herds[animal] = at;
  float miss = threadIdx.x < kCollars ? hypotf(at.x - seen.x, at.y - seen.y) : 0;
  for (int lanes = kCollars / 2; lanes > 0; lanes /= 2) miss += __shfl_down_sync(~0u, miss, lanes);
  if (threadIdx.x == 0) weights[blockIdx.x] = expf(-miss / kCollars);
}

__global__ void inherit(float2* next, const float2* herds, const int* parents) {
  next[blockIdx.x * kElk + threadIdx.x] = herds[parents[blockIdx.x] * kElk + threadIdx.x];
}

int main(int argc, char** argv) {
  const bool fixed = casebook::begin(argc, argv);
  float2 *herds = casebook::device_array<float2>(kHerds * kElk), *next = casebook::device_array<float2>(kHerds * kElk);
  float *device_weights = casebook::device_array<float>(kHerds), *weights = casebook::pinned_array<float>(kHerds);
  int *device_parents = casebook::device_array<int>(kHerds), *parents = casebook::pinned_array<int>(kHerds);
  std::mt19937 random(11);

  double evidence = 0;
  for (int fix = 0; fix < kFixes; ++fix) {
    std::this_thread::sleep_for(std::chrono::milliseconds(8 + random() % 16));  // until the collars report
    const casebook::Step step;
    graze<<<kHerds, kElk>>>(herds, {0.1f * fix, std::sin(0.1f * fix)}, fix, device_weights);
    casebook::check(cudaMemcpy(weights, device_weights, kHerds * sizeof(float), cudaMemcpyDeviceToHost));
    evidence += std::log(std::accumulate(weights, weights + kHerds, 0.0) / kHerds);
    std::discrete_distribution<int> draw(weights, weights + kHerds);
    for (int herd = 0; herd < kHerds; ++herd) parents[herd] = draw(random);
    if (fixed) {
      cudaMemcpyAsync(device_parents, parents, kHerds * sizeof(int), cudaMemcpyHostToDevice);
      inherit<<<kHerds, kElk>>>(next, herds, device_parents);
    } else {
      for (int herd = 0; herd < kHerds; ++herd) {
        const float2* parent = herds + parents[herd] * kElk;
        cudaMemcpyAsync(next + herd * kElk, parent, kElk * sizeof(float2), cudaMemcpyDeviceToDevice);  // the fault
      }
    }
    std::swap(herds, next);
    casebook::check(cudaStreamSynchronize(nullptr));
  }
  std::printf("log evidence %.1f\n", evidence);
  return casebook::report(3);
}

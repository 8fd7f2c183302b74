// Spreads a wildfire's heat over a map, and checks after each simulated minute which villages must be warned.
#include <random>
#include <utility>

#include "casebook.cuh"

constexpr int kSide = 4096, kCells = kSide * kSide, kVillages = 256, kSweeps = 12;

__global__ void spread(const float* heat, float* next) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < kSide || i >= kCells - kSide) return;
  const float around = 0.4f * heat[i - 1] + 0.2f * (heat[i + 1] + heat[i - kSide] + heat[i + kSide]);
  next[i] = fminf(1.f, around + 0.3f * around * (1.f - around));
}

__global__ void sample(const float* heat, const int* cells, float* readings) {
  readings[threadIdx.x] = heat[cells[threadIdx.x]];
}

int main(int argc, char** argv) {
  const bool fixed = casebook::begin(argc, argv);
  float *heat = nullptr, *next = nullptr;
  casebook::check(cudaMallocManaged(&heat, kCells * sizeof(float)));  // the fault
  casebook::check(cudaMallocManaged(&next, kCells * sizeof(float)));
  for (int i = 0; i < kCells; ++i) heat[i] = next[i] = i % 100003 == 0 ? 1.f : 0.f;
  int* villages = casebook::pinned_array<int>(kVillages);
  float* readings = casebook::pinned_array<float>(kVillages);
  std::mt19937 random(0);
  for (int v = 0; v < kVillages; ++v) villages[v] = static_cast<int>(random() % kCells);

  int warnings = 0;
  for (int minute = 0; minute < 60; ++minute) {
    const casebook::Step step;
    for (int sweep = 0; sweep < kSweeps; ++sweep) {
      spread<<<kCells / 256, 256>>>(heat, next);  // the fault
      std::swap(heat, next);
    }
    if (fixed) sample<<<1, kVillages>>>(heat, villages, readings);
    casebook::check(cudaDeviceSynchronize());
    for (int v = 0; v < kVillages; ++v) warnings += (fixed ? readings[v] : heat[villages[v]]) > 0.1f;  // the fault
  }
  std::printf("%d warnings\n", warnings);
  return casebook::report(5);
}

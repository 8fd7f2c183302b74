// Draws the grade-tonnage curve of each simulated realisation of a copper deposit.
#include <thrust/execution_policy.h>
#include <thrust/functional.h>
#include <thrust/scan.h>
#include <thrust/sort.h>

#include "casebook.cuh"

constexpr int kCells = 1 << 20, kPoints = 128, kRealisations = 600;
constexpr size_t kArenaBytes = 64 << 20;

struct Arena {
  using value_type = char;
  char* base;
  size_t used = 0;
  char* allocate(std::ptrdiff_t bytes) {
    char* piece = base + used;
    used += (bytes + 511) / 512 * 512;
    casebook::require(used <= kArenaBytes, "The arena is too small.");
    return piece;
  }
  void deallocate(char*, size_t) {}
};

__global__ void simulate(float* grades, float* tonnes, unsigned seed) {
  const unsigned cell = blockIdx.x * blockDim.x + threadIdx.x;
  unsigned bits = (cell + seed * kCells) * 2654435761u;
  bits = (bits ^ bits >> 15) * 2246822519u;
  grades[cell] = 0.4f * expf(0.7f * normcdfinvf(((bits >> 12) + 0.5f) / (1 << 20)));
  tonnes[cell] = 2.6f + 0.05f * grades[cell];
}

__global__ void sample_curve(const float* grades, const float* tonnes, float2* curve) {
  const int cell = (threadIdx.x + 1) * (kCells / kPoints) - 1;
  curve[threadIdx.x] = make_float2(grades[cell], tonnes[cell]);
}

int main(int argc, char** argv) {
  const bool fixed = casebook::begin(argc, argv);
  float* grades = casebook::device_array<float>(kCells);
  float* tonnes = casebook::device_array<float>(kCells);
  float2* curve = casebook::device_array<float2>(kPoints);
  float2* curves = casebook::pinned_array<float2>(kRealisations * kPoints);
  char* scratch = fixed ? casebook::device_array<char>(kArenaBytes) : nullptr;

  for (int draw = 0; draw < kRealisations; ++draw) {
    const casebook::Step step;
    simulate<<<kCells / 256, 256>>>(grades, tonnes, draw);
    if (fixed) {
      Arena arena{scratch};
      thrust::sort_by_key(thrust::cuda::par(arena), grades, grades + kCells, tonnes, thrust::greater<float>());
      thrust::inclusive_scan(thrust::cuda::par(arena), tonnes, tonnes + kCells, tonnes);
    } else {
      thrust::sort_by_key(thrust::device, grades, grades + kCells, tonnes, thrust::greater<float>());  // the fault
      thrust::inclusive_scan(thrust::device, tonnes, tonnes + kCells, tonnes);                         // the fault
    }
    sample_curve<<<1, kPoints>>>(grades, tonnes, curve);
    casebook::check(cudaMemcpy(curves + draw * kPoints, curve, kPoints * sizeof(float2), cudaMemcpyDeviceToHost));
  }
  std::fprintf(stderr, "%.0f kt above %.2f%% copper\n", curves[kPoints / 4].y, curves[kPoints / 4].x);
  return casebook::report(20);
}

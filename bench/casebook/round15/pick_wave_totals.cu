// Sorts each wave of a warehouse's order lines by bin, and totals the units to pick from every bin.
#include <thrust/execution_policy.h>
#include <thrust/reduce.h>
#include <thrust/sort.h>

#include "casebook.cuh"

constexpr int kLines = 600 * 1024, kBins = 90000, kWaves = 200;

__global__ void release_orders(unsigned* bins, int* units, unsigned wave) {
  const unsigned line = blockIdx.x * blockDim.x + threadIdx.x;
  unsigned order = (line + wave * kLines) * 2654435761u;
  order = (order ^ order >> 15) * 2246822519u;
  bins[line] = (order >> 8) % kBins;
  units[line] = 1 + order % 6;
}

// Nothing outlives a wave, so the whole arena is given back at once.
struct Arena {
  using value_type = char;
  static constexpr size_t kBytes = 64 << 20;
  char* base = casebook::device_array<char>(kBytes);
  size_t used = 0;
  char* allocate(std::ptrdiff_t bytes) {
    char* block = base + used;
    used += (bytes + 511) / 512 * 512;
    casebook::require(used <= kBytes, "The arena is too small.");
    return block;
  }
  void deallocate(char*, size_t) {}
};

int main(int argc, char** argv) {
  const bool fixed = casebook::begin(argc, argv);
  unsigned* bins = casebook::device_array<unsigned>(kLines);
  unsigned* stops = casebook::device_array<unsigned>(kLines);
  int* units = casebook::device_array<int>(kLines);
  int* totals = casebook::device_array<int>(kLines);
  Arena arena;
  const auto count_stops = [&](auto policy) {
    thrust::sort_by_key(policy, bins, bins + kLines, units);                                        // the fault
    return thrust::reduce_by_key(policy, bins, bins + kLines, units, stops, totals).first - stops;  // the fault
  };
  long visits = 0;
  for (int wave = 0; wave < kWaves; ++wave) {
    const casebook::Step step;
    release_orders<<<kLines / 256, 256>>>(bins, units, wave);
    arena.used = 0;
    visits += fixed ? count_stops(thrust::cuda::par(arena)) : count_stops(thrust::device);
  }
  std::fprintf(stderr, "Pickers visit %ld bins\n", visits);
  return casebook::report(10);
}

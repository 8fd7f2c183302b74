// Moves grains through a hopper, and sorts them by cell after each move for the contact search.
#include <thrust/execution_policy.h>
#include <thrust/sort.h>

#include "casebook.cuh"

constexpr int kGrains = 1 << 20;
constexpr size_t kArenaBytes = 64 << 20;

// Thrust's temporary storage, from one block that is reset each step.
struct Arena {
  using value_type = char;
  char* allocate(std::ptrdiff_t bytes) {
    char* block = base + used;
    used += (bytes + 255) / 256 * 256;
    casebook::require(used <= kArenaBytes, "The arena is too small.");
    return block;
  }
  void deallocate(char*, size_t) {}
  char* base;
  size_t used = 0;
};

__global__ void fall(float* height, unsigned* cell) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  height[i] = fmodf(height[i] + 0.37f + 1e-5f * i, 64.f);
  cell[i] = static_cast<unsigned>(height[i] * 1024.f);
}

int main(int argc, char** argv) {
  const bool fixed = casebook::begin(argc, argv);
  float* height = casebook::device_array<float>(kGrains);
  unsigned* cell = casebook::device_array<unsigned>(kGrains);
  Arena arena{fixed ? casebook::device_array<char>(kArenaBytes) : nullptr};

  for (int tick = 0; tick < 500; ++tick) {
    const casebook::Step step;
    fall<<<kGrains / 256, 256>>>(height, cell);
    if (fixed) {
      arena.used = 0;
      thrust::sort_by_key(thrust::cuda::par(arena), cell, cell + kGrains, height);
    } else {
      thrust::sort_by_key(thrust::device, cell, cell + kGrains, height);  // the fault
    }
  }
  return casebook::report(10);
}

// Finds, for each trading day of a supermarket chain, the two products that were most often bought together.
#include <thrust/execution_policy.h>
#include <thrust/extrema.h>
#include <thrust/iterator/constant_iterator.h>
#include <thrust/reduce.h>
#include <thrust/sort.h>
#include <thrust/tabulate.h>

#include <cstdint>

#include "casebook.cuh"

constexpr int kPairs = 1 << 25, kProducts = 40000, kDays = 250;

struct Scratch {
  using value_type = char;
  char* allocate(std::ptrdiff_t bytes) {
    char* memory = nullptr;
    casebook::check(cudaMallocAsync(&memory, bytes, nullptr));
    return memory;
  }
  void deallocate(char* memory, size_t) { casebook::check(cudaFreeAsync(memory, nullptr)); }
};

// Stands in for the day's receipts, in which low product numbers sell best.
struct PairOnReceipt {
  uint64_t day;
  __device__ uint64_t operator()(uint64_t line) const {
    uint64_t bits = (day * kPairs + line) * 0x9e3779b97f4a7c15ull;
    bits = (bits ^ bits >> 31) * 0xbf58476d1ce4e5b9ull;
    const float a = (bits >> 40) * 0x1p-24f, b = (bits >> 16 & 0xffffff) * 0x1p-24f;
    const uint64_t first = a * a * kProducts, second = first + 1 + static_cast<uint64_t>(b * b * kProducts);
    return first << 32 | second;
  }
};

int main(int argc, char** argv) {
  casebook::begin(argc, argv);
  cudaMemPool_t pool = nullptr;
  uint64_t kept_bytes = UINT64_MAX;
  casebook::check(cudaDeviceGetDefaultMemPool(&pool, 0));
  casebook::check(cudaMemPoolSetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &kept_bytes));
  uint64_t* pairs = casebook::device_array<uint64_t>(kPairs);
  uint64_t* distinct = casebook::device_array<uint64_t>(kPairs);
  int* counts = casebook::device_array<int>(kPairs);
  uint64_t* favourites = casebook::pinned_array<uint64_t>(kDays);
  Scratch scratch;
  const auto policy = thrust::cuda::par_nosync(scratch);

  for (uint64_t day = 0; day < kDays; ++day) {
    const casebook::Step step;
    thrust::tabulate(policy, pairs, pairs + kPairs, PairOnReceipt{day});
    thrust::sort(policy, pairs, pairs + kPairs);
    const auto ends =
        thrust::reduce_by_key(policy, pairs, pairs + kPairs, thrust::make_constant_iterator(1), distinct, counts);
    const auto best = thrust::max_element(policy, counts, ends.second) - counts;
    casebook::check(cudaMemcpy(favourites + day, distinct + best, sizeof(uint64_t), cudaMemcpyDeviceToHost));
  }
  const uint64_t last = favourites[kDays - 1];
  std::printf("products %u and %u led on the last day\n", static_cast<unsigned>(last >> 32),
              static_cast<unsigned>(last));
  return casebook::report(5);
}

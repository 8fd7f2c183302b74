// Finds the 95th percentile of canopy height in each cell of simulated lidar flights over a forest.
#include <thrust/binary_search.h>
#include <thrust/execution_policy.h>
#include <thrust/sort.h>

#include <cstdint>

#include "casebook.cuh"

constexpr int kReturns = 1 << 25, kCells = 1 << 18, kFlights = 260, kWarmUp = 10;

struct PooledScratch {
  using value_type = char;
  cudaStream_t stream;
  char* allocate(std::ptrdiff_t bytes) {
    char* piece = nullptr;
    casebook::check(cudaMallocAsync(&piece, bytes, stream));
    return piece;
  }
  void deallocate(char* piece, size_t) { casebook::check(cudaFreeAsync(piece, stream)); }
};

// The cell goes above the height in centimetres, so that one sort orders both.
__global__ void fly(uint64_t* returns, uint64_t flight) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  uint64_t bits = (flight * kReturns + i) * 0x9e3779b97f4a7c15;
  bits = (bits ^ bits >> 31) * 0xbf58476d1ce4e5b9;
  returns[i] = (bits >> 46) << 32 | (bits >> 20 & 4095);
}

__global__ void add_percentiles(const uint64_t* returns, float* mean_height) {
  const uint64_t cell = blockIdx.x * blockDim.x + threadIdx.x;
  const uint64_t* first = thrust::lower_bound(thrust::seq, returns, returns + kReturns, cell << 32);
  const uint64_t* last = thrust::lower_bound(thrust::seq, first, returns + kReturns, (cell + 1) << 32);
  if (first < last) mean_height[cell] += 0.01f * (first[(last - first) * 95 / 100] & 4095) / kFlights;
}

int main(int argc, char** argv) {
  casebook::begin(argc, argv);
  uint64_t* returns = casebook::device_array<uint64_t>(kReturns);
  float* mean_height = casebook::device_array<float>(kCells);
  cudaMemPool_t pool;
  casebook::check(cudaDeviceGetDefaultMemPool(&pool, 0));
  uint64_t keep = UINT64_MAX;
  casebook::check(cudaMemPoolSetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &keep));
  cudaStream_t stream;
  casebook::check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  PooledScratch scratch{stream};

  for (int flight = 0; flight < kFlights; ++flight) {
    if (flight == kWarmUp) casebook::start_clock();
    fly<<<kReturns / 256, 256, 0, stream>>>(returns, flight);
    thrust::sort(thrust::cuda::par_nosync(scratch).on(stream), returns, returns + kReturns);
    add_percentiles<<<kCells / 256, 256, 0, stream>>>(returns, mean_height);
  }
  return casebook::report_mean(kFlights - kWarmUp);
}

// Usage: load launches|full|one-warp
// Works until it is killed. After each pass it prints when that ended, on CLOCK_MONOTONIC, and what it took, in ns.
#include <chrono>

#include "../../examples/example.cuh"

__global__ void nothing() {}

__global__ void arithmetic(float* values, unsigned working_threads) {
  if (threadIdx.x >= working_threads) return;
  float value = values[threadIdx.x];
  for (int round = 0; round < 1000000; ++round) value = value * 0.5F + 1;
  values[blockIdx.x * blockDim.x + threadIdx.x] = value;
}

static long long now() { return std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count(); }

int main(int argc, char** argv) {
  const bool one_warp = argc > 1 && std::strcmp(argv[1], "one-warp") == 0;
  const bool full = argc > 1 && std::strcmp(argv[1], "full") == 0;
  const cudaStream_t stream = new_stream();
  const int grid = full_grid();
  float* values = device_floats(1 << 28);
  while (true) {
    const long long start = now();
    if (full || one_warp) {
      for (int launch = 0; launch < 4; ++launch)
        arithmetic<<<grid, block_size, 0, stream>>>(values, full ? block_size : 32);
    } else {
      for (int launch = 0; launch < 1000; ++launch) nothing<<<1, 32, 0, stream>>>();
    }
    check(cudaStreamSynchronize(stream));
    const long long end = now();
    std::printf("%lld %lld\n", end, end - start);
    std::fflush(stdout);
  }
}

// Passes of 1,000 empty launches. Prints the median nanoseconds of a pass.
#include <algorithm>
#include <chrono>
#include <vector>

#include "../../examples/example.cuh"

__global__ void nothing() {}

int main() {
  const cudaStream_t stream = new_stream();
  std::vector<long long> times;
  for (int pass = 0; pass < 40; ++pass) {
    const auto start = std::chrono::steady_clock::now();
    for (int launch = 0; launch < 1000; ++launch) nothing<<<1, 32, 0, stream>>>();
    check(cudaStreamSynchronize(stream));
    times.push_back(std::chrono::nanoseconds(std::chrono::steady_clock::now() - start).count());
  }
  std::sort(times.begin(), times.end());
  std::printf("pass_ns %lld\n", times[times.size() / 2]);
}

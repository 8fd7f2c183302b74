// The main job as a plain CUDA program: six streams, four rounds of upload, 1 ms kernel and download, seven passes.
#include <cstdio>
#include <cstdlib>

namespace {

constexpr int stream_count = 6;
constexpr int rounds = 4;
constexpr int passes = 7;
constexpr size_t up_bytes = 16 * 1024;
constexpr size_t down_bytes = 15 * 1024;

void check(cudaError_t result) {
  if (result == cudaSuccess) return;
  std::fprintf(stderr, "%s\n", cudaGetErrorString(result));
  std::exit(1);
}

__device__ unsigned long long now_ns() {
  unsigned long long time = 0;
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(time));
  return time;
}

__global__ void one_millisecond() {
  for (const unsigned long long start = now_ns(); now_ns() - start < 1000000;) {
  }
}

}  // namespace

int main() {
  char* host = nullptr;
  char* device = nullptr;
  cudaStream_t streams[stream_count];
  check(cudaMallocHost(&host, stream_count * up_bytes));
  check(cudaMalloc(&device, stream_count * up_bytes));
  for (cudaStream_t& stream : streams) check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  for (int pass = 0; pass < passes; ++pass) {
    for (int piece = 0; piece < rounds * stream_count; ++piece) {
      const cudaStream_t stream = streams[piece % stream_count];
      const size_t offset = piece % stream_count * up_bytes;
      check(cudaMemcpyAsync(device + offset, host + offset, up_bytes, cudaMemcpyHostToDevice, stream));
      one_millisecond<<<15, 256, 6 * 1024, stream>>>();
      check(cudaMemcpyAsync(host + offset, device + offset, down_bytes, cudaMemcpyDeviceToHost, stream));
    }
    check(cudaDeviceSynchronize());
  }
}

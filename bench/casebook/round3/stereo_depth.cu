// Two stereo rigs, each on its own thread, work out a depth map 60 times a second, half a frame apart.
#include <nvtx3/nvToolsExt.h>

#include <thread>

#include "casebook.cuh"

constexpr int kWidth = 1920, kHeight = 1080, kPixels = kWidth * kHeight, kDisparities = 256, kWindow = 25;

__global__ void match(const unsigned char* left, const unsigned char* right, unsigned char* depth) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  int best = 0, least = 1 << 30;
  for (int d = 0; d < kDisparities; ++d) {
    int cost = 0;
    for (int k = 0; k < kWindow; ++k) cost += abs(left[i + k * kWidth] - right[i + d + k * kWidth]);
    if (cost < least) least = cost, best = d;
  }
  depth[i] = best;
}

void rig(unsigned char* host, unsigned char* device, casebook::Clock::time_point due) {
  cudaStream_t stream;
  cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);
  for (int frame = 0; frame < 45; ++frame, due += std::chrono::microseconds(16667)) {
    std::this_thread::sleep_until(due);
    const casebook::Step step;
    nvtxRangePushA("depth frame");
    cudaMemcpyAsync(device, host, 2 * kPixels, cudaMemcpyHostToDevice, stream);
    match<<<kPixels / 256, 256, 0, stream>>>(device, device + kPixels, device + 3 * kPixels);
    cudaMemcpyAsync(host + 3 * kPixels, device + 3 * kPixels, kPixels, cudaMemcpyDeviceToHost, stream);
    cudaStreamSynchronize(stream);
    nvtxRangePop();
  }
  casebook::check(cudaGetLastError());
}

int main(int argc, char** argv) {
  casebook::begin(argc, argv);
  // A rig has four planes: left, right, padding for the window, and depth.
  auto* host = casebook::pinned_array<unsigned char>(8 * kPixels);
  auto* device = casebook::device_array<unsigned char>(8 * kPixels);
  const auto start = casebook::Clock::now();
  std::thread front(rig, host, device, start);
  std::thread rear(rig, host + 4 * kPixels, device + 4 * kPixels, start + std::chrono::microseconds(8333));
  front.join();
  rear.join();
  return casebook::report(4);
}

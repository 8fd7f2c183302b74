// Denoises four cameras, each on a thread and a stream of its own, at 120 frames a second.
#include <nvtx3/nvToolsExt.h>

#include <thread>

#include "casebook.cuh"

constexpr int kCameras = 4, kPixels = 1280 * 720, kPasses = 3;

// A quarter of the GPU is one camera's share.
__global__ void denoise(unsigned char* frame, int* changed) {
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < kPixels; i += gridDim.x * blockDim.x) {
    const float seen = frame[i];
    float level = seen;
    for (int k = 0; k < 600; ++k) level += 0.01f * (seen - level) - 1e-4f * level * level;
    frame[i] = static_cast<unsigned char>(level);
    if (fabsf(level - seen) > 200) atomicAdd(changed, 1);
  }
}

void watch(bool fixed, unsigned char* captured, unsigned char* frame, int* changed, casebook::Clock::time_point due) {
  cudaStream_t stream;
  cudaStreamCreate(&stream);
  for (int shown = 0; shown < 80; ++shown, due += std::chrono::microseconds(8333)) {
    std::this_thread::sleep_until(due);
    const casebook::Step step;
    nvtxRangePushA("frame");
    cudaMemcpyAsync(frame, captured, kPixels, cudaMemcpyHostToDevice, stream);
    for (int pass = 0; pass < kPasses; ++pass) {
      if (fixed) {
        cudaMemsetAsync(changed, 0, sizeof(int), stream);
      } else {
        cudaMemset(changed, 0, sizeof(int));  // the fault
      }
      denoise<<<32, 1024, 0, stream>>>(frame, changed);
    }
    cudaStreamSynchronize(stream);
    nvtxRangePop();
  }
  casebook::check(cudaGetLastError());
}

int main(int argc, char** argv) {
  const bool fixed = casebook::begin(argc, argv);
  auto* captured = casebook::pinned_array<unsigned char>(kCameras * kPixels);
  auto* frames = casebook::device_array<unsigned char>(kCameras * kPixels);
  int* changed = casebook::device_array<int>(kCameras);
  const auto first_frame = casebook::Clock::now() + std::chrono::milliseconds(10);
  std::vector<std::thread> cameras;
  for (int i = 0; i < kCameras; ++i) {
    cameras.emplace_back(watch, fixed, captured + i * kPixels, frames + i * kPixels, changed + i, first_frame);
  }
  for (auto& camera : cameras) camera.join();
  return casebook::report(4 * kCameras);
}

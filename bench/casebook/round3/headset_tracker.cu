// Tracks a headset 250 times a second, while another thread refines the map of the room.
#include <atomic>
#include <thread>

#include "casebook.cuh"

constexpr int kFeatures = 1 << 20, kVoxels = 1 << 25;

__device__ float relax(float value, int iterations) {
  for (int k = 0; k < iterations; ++k) value += 0.01f * (1.f - value * value);
  return value;
}

__global__ void align(float* features) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  features[i] = relax(features[i], 4000);
}

__global__ void refine_map(float* voxels) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  voxels[i] = relax(voxels[i], 3000);
}

int main(int argc, char** argv) {
  const bool fixed = casebook::begin(argc, argv);
  float* features = casebook::device_array<float>(kFeatures);
  float* voxels = casebook::device_array<float>(kVoxels);
  float* pose = casebook::pinned_array<float>(12);
  int lowest = 0, highest = 0;
  cudaDeviceGetStreamPriorityRange(&lowest, &highest);
  cudaStream_t tracking, mapping;
  cudaStreamCreateWithPriority(&tracking, cudaStreamNonBlocking, fixed ? highest : lowest);  // the fault
  cudaStreamCreateWithPriority(&mapping, cudaStreamNonBlocking, lowest);

  std::atomic<bool> worn = true;
  std::thread mapper([&] {
    while (worn) {
      refine_map<<<kVoxels / 256, 256, 0, mapping>>>(voxels);  // the fault
      cudaStreamSynchronize(mapping);
      std::this_thread::sleep_for(std::chrono::milliseconds(55));
    }
  });
  auto due = casebook::Clock::now();
  for (int frame = 0; frame < 200; ++frame) {
    std::this_thread::sleep_until(due += std::chrono::milliseconds(4));
    const casebook::Step step;
    align<<<kFeatures / 256, 256, 0, tracking>>>(features);
    cudaMemcpyAsync(pose, features, 12 * sizeof(float), cudaMemcpyDeviceToHost, tracking);
    cudaStreamSynchronize(tracking);
  }
  worn = false;
  mapper.join();
  return casebook::report(10);
}

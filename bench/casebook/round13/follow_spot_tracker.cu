// Aims a follow spot at an actor's infrared beacon, while the lighting desk refreshes its preview of the haze.
#include <atomic>
#include <thread>

#include "casebook.cuh"

using namespace std::chrono_literals;
constexpr int kSide = 1024, kPixels = kSide * kSide, kVoxels = 1 << 24, kFrames = 400;

__global__ void find_beacon(const unsigned char* frame, unsigned* brightest) {
  const int pixel = blockIdx.x * blockDim.x + threadIdx.x;
  unsigned sum = 0;
  for (int row = 0; row < 4; ++row) {
    for (int column = 0; column < 4; ++column) sum += frame[(pixel + row * kSide + column) % kPixels];
  }
  const unsigned candidate = sum << 20 | pixel;  // so that the maximum carries its position
  if (sum > 2000) atomicMax(brightest, candidate);
}

__global__ void light_haze(float* glow, float cue) {
  const int voxel = blockIdx.x * blockDim.x + threadIdx.x;
  float light = 0;
  for (int i = 0; i < 1000; ++i) light += __expf(-0.002f * i) * __sinf(cue + 1e-7f * voxel + 0.01f * i);
  glow[voxel] = light;
}

int main(int argc, char** argv) {
  const bool fixed = casebook::begin(argc, argv);
  auto* camera = casebook::pinned_array<unsigned char>(kPixels);
  auto* aim = casebook::pinned_array<unsigned>(1);
  auto* frame = casebook::device_array<unsigned char>(kPixels);
  auto* brightest = casebook::device_array<unsigned>(1);
  auto* glow = casebook::device_array<float>(kVoxels);
  int lowest = 0, highest = 0;
  casebook::check(cudaDeviceGetStreamPriorityRange(&lowest, &highest));
  cudaStream_t tracking, preview;
  cudaStreamCreateWithPriority(&tracking, cudaStreamNonBlocking, fixed ? highest : lowest);  // the fault
  cudaStreamCreateWithFlags(&preview, cudaStreamNonBlocking);
  light_haze<<<kVoxels / 256, 256, 0, preview>>>(glow, 0);
  find_beacon<<<kPixels / 256, 256, 0, tracking>>>(frame, brightest);
  casebook::check(cudaDeviceSynchronize());

  std::atomic<bool> curtain{false};
  std::thread desk([&] {
    for (int cue = 1; !curtain; ++cue) {
      std::this_thread::sleep_for(83ms);
      light_haze<<<kVoxels / 256, 256, 0, preview>>>(glow, 0.1f * cue);  // the fault
      casebook::check(cudaStreamSynchronize(preview));
    }
  });
  const auto start = casebook::Clock::now();
  for (int n = 0; n < kFrames; ++n) {
    for (int row = 500; row < 504; ++row) std::memset(camera + row * kSide + 2 * n, 255, 4);
    std::this_thread::sleep_until(start + n * 5ms);
    const casebook::Step step;
    cudaMemcpyAsync(frame, camera, kPixels, cudaMemcpyHostToDevice, tracking);
    cudaMemsetAsync(brightest, 0, sizeof(unsigned), tracking);
    find_beacon<<<kPixels / 256, 256, 0, tracking>>>(frame, brightest);
    cudaMemcpyAsync(aim, brightest, sizeof(unsigned), cudaMemcpyDeviceToHost, tracking);
    casebook::check(cudaStreamSynchronize(tracking));
  }
  curtain = true;
  desk.join();
  std::fprintf(stderr, "The spot ends at column %u\n", *aim % kSide);
  return casebook::report(10);
}

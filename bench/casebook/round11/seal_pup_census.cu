// Counts seal pups on the ice, as warm spots in the frames from a survey aircraft's thermal camera.
#include <cstdint>
#include <random>

#include "casebook.cuh"

constexpr int kWidth = 2048, kHeight = 1024, kPixels = kWidth * kHeight, kStored = 6, kFrames = 320, kRing = 4;
constexpr size_t kFrameBytes = kPixels * sizeof(uint16_t);

// A pup is the warmest pixel of its patch, and well above the patch's mean.
__global__ void find_pups(const uint16_t* frame, int* pups) {
  const int x = blockIdx.x * 32 + threadIdx.x, y = blockIdx.y * 8 + threadIdx.y;
  if (x < kRing || y < kRing || x >= kWidth - kRing || y >= kHeight - kRing) return;
  const int centre = frame[y * kWidth + x];
  int sum = 0, warmer = 0;
  for (int dy = -kRing; dy <= kRing; dy += 2) {
    for (int dx = -kRing; dx <= kRing; dx += 2) {
      const int other = frame[(y + dy) * kWidth + x + dx];
      sum += other;
      warmer += other > centre;
    }
  }
  if (warmer == 0 && centre > sum / 25 + 600) atomicAdd(pups, 1);
}

int main(int argc, char** argv) {
  std::minstd_rand random(3);
  std::vector<uint16_t> transect(size_t{kStored} * kPixels);
  for (uint16_t& pixel : transect) pixel = 7000 + random() % 200;
  for (int pup = 0; pup < 90; ++pup) transect[random() % transect.size()] += 1500;

  const bool fixed = casebook::begin(argc, argv);
  uint16_t *incoming = nullptr, *frame = nullptr;
  if (fixed) {
    incoming = casebook::pinned_array<uint16_t>(kPixels);
    frame = casebook::device_array<uint16_t>(kPixels);
  } else {
    casebook::check(cudaMallocManaged(&frame, kFrameBytes));  // the fault
    incoming = frame;
  }
  int* counts = casebook::device_array<int>(kFrames);

  int total = 0;
  for (int shot = 0; shot < kFrames; ++shot) {
    const casebook::Step step;
    std::memcpy(incoming, &transect[size_t{kPixels} * (shot % kStored)], kFrameBytes);  // the fault
    if (fixed) cudaMemcpyAsync(frame, incoming, kFrameBytes, cudaMemcpyHostToDevice);
    find_pups<<<dim3(kWidth / 32, kHeight / 8), dim3(32, 8)>>>(frame, counts + shot);  // the fault
    int pups = 0;
    casebook::check(cudaMemcpy(&pups, counts + shot, sizeof(int), cudaMemcpyDeviceToHost));
    total += pups;
  }
  std::printf("%d pups in %d frames\n", total, kFrames);
  return casebook::report(5);
}

// Reconstructs slices through each bag on an airport's three belts, and measures how much dense material it holds.
#include <cstdint>
#include <random>
#include <thread>

#include "casebook.cuh"

constexpr int kBelts = 3, kBags = 40, kSlices = 10, kAngles = 360, kSide = 1024;
constexpr int kSamples = kSlices * kAngles * kSide;

// The scanner has filtered the projections already.
__global__ void back_project(const int16_t* projections, float* volume, int* dense) {
  __shared__ float2 rays[kAngles];
  for (int angle = threadIdx.y * 16 + threadIdx.x; angle < kAngles; angle += 256) {
    sincospif(static_cast<float>(angle) / kAngles, &rays[angle].y, &rays[angle].x);
  }
  __syncthreads();
  const int column = blockIdx.x * 16 + threadIdx.x, row = blockIdx.y * 16 + threadIdx.y;
  const float x = 0.7f * (column - kSide / 2), y = 0.7f * (row - kSide / 2);
  const int16_t* view = projections + blockIdx.z * kAngles * kSide;
  float density = 0;
  for (int angle = 0; angle < kAngles; ++angle, view += kSide) {
    const float hit = x * rays[angle].x + y * rays[angle].y + kSide / 2;
    const int cell = hit;
    density += view[cell] + (hit - cell) * (view[cell + 1] - view[cell]);
  }
  volume[(blockIdx.z * kSide + row) * kSide + column] = density / kAngles;
  if (density / kAngles > 85) atomicAdd(dense, 1);
}

struct Belt {
  int16_t* scan = casebook::pinned_array<int16_t>(kSamples);
  int16_t* projections = casebook::device_array<int16_t>(kSamples);
  float* volume = casebook::device_array<float>(kSlices * kSide * kSide);
  int *dense = casebook::device_array<int>(kBags), *verdicts = casebook::pinned_array<int>(kBags);

  void run(unsigned seed) const {
    std::minstd_rand random(seed);
    for (int sample = 0; sample < kSamples; ++sample) scan[sample] = static_cast<int>(random() % 2001) - 1000;
    cudaStream_t stream;
    casebook::check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    for (int bag = 0; bag < kBags; ++bag) {
      std::this_thread::sleep_for(std::chrono::milliseconds(20 + random() % 30));  // until the next bag is scanned
      const casebook::Step step;
      cudaMemcpyAsync(projections, scan, kSamples * sizeof(int16_t), cudaMemcpyHostToDevice, stream);
      back_project<<<dim3(kSide / 16, kSide / 16, kSlices), dim3(16, 16), 0, stream>>>(projections, volume,
                                                                                       dense + bag);
      cudaMemcpyAsync(verdicts + bag, dense + bag, sizeof(int), cudaMemcpyDeviceToHost, stream);
      casebook::check(cudaStreamSynchronize(stream));
    }
  }
};

int main(int argc, char** argv) {
  casebook::begin(argc, argv);
  const std::vector<Belt> belts(kBelts);
  std::vector<std::thread> threads;
  for (int belt = 0; belt < kBelts; ++belt) threads.emplace_back(&Belt::run, &belts[belt], 17 + belt);
  for (std::thread& thread : threads) thread.join();
  std::printf("%d dense voxels in the first belt's last bag\n", belts[0].verdicts[kBags - 1]);
  return casebook::report(2 * kBelts);
}

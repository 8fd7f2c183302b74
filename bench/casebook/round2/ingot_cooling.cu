// Cools an ingot in three dimensions, and reads a probe's temperature after every step to know when to stop.
#include <utility>

#include "casebook.cuh"

constexpr int kSide = 512;
constexpr size_t kPlane = kSide * kSide, kCells = kPlane * kSide;

__global__ void pour(float* t) { t[size_t{blockIdx.x} * blockDim.x + threadIdx.x] = 1500.f; }

__global__ void diffuse(const float* t, float* next) {
  const int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y, z = blockIdx.z;
  const size_t i = z * kPlane + y * kSide + x;
  if (min(x, min(y, z)) == 0 || max(x, max(y, z)) == kSide - 1) {
    next[i] = 20.f;
    return;
  }
  const float around = t[i - 1] + t[i + 1] + t[i - kSide] + t[i + kSide] + t[i - kPlane] + t[i + kPlane];
  next[i] = t[i] + 0.15f * (around - 6 * t[i]);
}

int main(int argc, char** argv) {
  casebook::begin(argc, argv);
  float* t = casebook::device_array<float>(kCells);
  float* next = casebook::device_array<float>(kCells);
  pour<<<kCells / 256, 256>>>(t);

  float probe = 1500;
  for (int second = 0; second < 600 && probe > 600; ++second) {
    const casebook::Step step;
    diffuse<<<dim3(kSide / 256, kSide, kSide), 256>>>(t, next);
    std::swap(t, next);
    cudaMemcpy(&probe, t + kCells / 2 + kPlane / 2 + kSide / 2, sizeof probe, cudaMemcpyDeviceToHost);
  }
  return casebook::report(3);
}

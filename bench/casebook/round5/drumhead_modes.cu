// Builds a Krylov basis for the vibration modes of a drumhead, at each of several tunings.
#include <cublas_v2.h>

#include <cmath>

#include "casebook.cuh"

constexpr int kSide = 256, kNodes = kSide * kSide, kBasis = 24, kTunings = 12, kBlocks = kNodes / 256;

__global__ void strike(float* shape) {
  shape[blockIdx.x * 256 + threadIdx.x] = (blockIdx.x * 7 + threadIdx.x * 13) % 5 < 2 ? 1.f : -0.7f;
}

__global__ void stiffness(const float* shape, float tension, float* force) {
  const int i = blockIdx.x * 256 + threadIdx.x, x = i % kSide, y = i / kSide;
  const float across = (x > 0 ? shape[i - 1] : 0.f) + (x < kSide - 1 ? shape[i + 1] : 0.f);
  const float along = (y > 0 ? shape[i - kSide] : 0.f) + (y < kSide - 1 ? shape[i + kSide] : 0.f);
  force[i] = tension * (2.f * shape[i] - across) + 2.f * shape[i] - along;
}

// Takes an earlier vector's part out of the newest. Given the newest itself, scales it to unit length.
__global__ void project(const float* earlier, const float* stored, float given, float* newest) {
  const int i = blockIdx.x * 256 + threadIdx.x;
  const float overlap = stored ? *stored : given;
  newest[i] = earlier == newest ? newest[i] * rsqrtf(overlap) : newest[i] - overlap * earlier[i];
}

int main(int argc, char** argv) {
  const bool fixed = casebook::begin(argc, argv);
  cublasHandle_t blas = nullptr;
  casebook::require(cublasCreate(&blas) == CUBLAS_STATUS_SUCCESS, "Cannot start cuBLAS.");
  cublasSetPointerMode(blas, fixed ? CUBLAS_POINTER_MODE_DEVICE : CUBLAS_POINTER_MODE_HOST);  // the fault
  float* basis = casebook::device_array<float>(kBasis * kNodes);
  float* on_device = casebook::device_array<float>(kBasis * kBasis);
  std::vector<float> overlaps(kBasis * kBasis);

  for (int tuning = 0; tuning < kTunings; ++tuning) {
    const casebook::Step step;
    strike<<<kBlocks, 256>>>(basis);
    for (int column = 0; column < kBasis; ++column) {
      float* newest = basis + column * kNodes;
      if (column > 0) stiffness<<<kBlocks, 256>>>(newest - kNodes, 1.f + 0.05f * tuning, newest);
      for (int row = 0; row <= column; ++row) {
        const float* earlier = basis + row * kNodes;
        float* overlap = (fixed ? on_device : overlaps.data()) + column * kBasis + row;                 // the fault
        cublasSdot(blas, kNodes, earlier, 1, newest, 1, overlap);                                       // the fault
        project<<<kBlocks, 256>>>(earlier, fixed ? overlap : nullptr, fixed ? 0.f : *overlap, newest);  // the fault
      }
    }
    if (fixed) cudaMemcpy(overlaps.data(), on_device, overlaps.size() * sizeof(float), cudaMemcpyDeviceToHost);
    casebook::check(cudaDeviceSynchronize());
  }
  std::printf("last residual %.3f\n", std::sqrt(overlaps.back()));
  return casebook::report(2);
}

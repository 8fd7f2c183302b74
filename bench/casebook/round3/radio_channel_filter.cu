// Smooths captures of a radio band with a filter whose length the operator may set, up to a large limit.
#include "casebook.cuh"

constexpr int kSamples = 1 << 25, kBlock = 128, kMostTaps = 24 * 1024;

__global__ void smooth(const float* in, float* out, int taps) {
  extern __shared__ float window[];
  const int first = blockIdx.x * kBlock;
  for (int k = threadIdx.x; k < kBlock + taps; k += kBlock) window[k] = in[first + k];
  __syncthreads();
  float sum = 0;
  for (int k = 0; k < taps; ++k) sum += window[threadIdx.x + k];
  out[first + threadIdx.x] = sum / taps;
}

int main(int argc, char** argv) {
  const bool fixed = casebook::begin(argc, argv);
  float* capture = casebook::device_array<float>(kSamples + kMostTaps);
  float* smoothed = casebook::device_array<float>(kSamples);
  float* preview = casebook::pinned_array<float>(1024);
  const int taps = 31;
  const int shared_bytes = sizeof(float) * (kBlock + (fixed ? taps : kMostTaps));  // the fault
  casebook::check(cudaFuncSetAttribute(smooth, cudaFuncAttributeMaxDynamicSharedMemorySize, shared_bytes));

  for (int sweep = 0; sweep < 300; ++sweep) {
    const casebook::Step step;
    smooth<<<kSamples / kBlock, kBlock, shared_bytes>>>(capture, smoothed, taps);  // the fault
    cudaMemcpy(preview, smoothed, 1024 * sizeof(float), cudaMemcpyDeviceToHost);
  }
  return casebook::report(3);
}

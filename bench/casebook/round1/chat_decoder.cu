// Generates tokens with a large model whose layers share weights, and samples each token on the host.
#include <algorithm>

#include "casebook.cuh"

constexpr int kLayers = 32, kDistinct = 4, kWidth = 8192;
constexpr size_t kMatrix = size_t{kWidth} * kWidth;

// A block computes a row.
__global__ void layer(const float4* weights, const float4* x, float* y) {
  __shared__ float partial[8];
  float sum = 0;
  for (int k = threadIdx.x; k < kWidth / 4; k += blockDim.x) {
    const float4 w = weights[blockIdx.x * (kWidth / 4) + k], v = x[k];
    sum += w.x * v.x + w.y * v.y + w.z * v.z + w.w * v.w;
  }
  for (int offset = 16; offset > 0; offset /= 2) sum += __shfl_down_sync(~0u, sum, offset);
  if (threadIdx.x % 32 == 0) partial[threadIdx.x / 32] = sum;
  __syncthreads();
  if (threadIdx.x != 0) return;
  for (int warp = 1; warp < 8; ++warp) sum += partial[warp];
  y[blockIdx.x] = tanhf(sum);
}

int main(int argc, char** argv) {
  casebook::begin(argc, argv);
  float* weights = casebook::device_array<float>(kDistinct * kMatrix);
  float* state[] = {casebook::device_array<float>(kWidth), casebook::device_array<float>(kWidth)};
  float* logits = casebook::pinned_array<float>(kWidth);
  cudaStream_t stream;
  cudaStreamCreate(&stream);

  size_t token = 0;
  for (int generated = 0; generated < 140; ++generated) {
    const casebook::Step step;
    cudaMemcpyAsync(state[0], weights + token * kWidth, kWidth * sizeof(float), cudaMemcpyDeviceToDevice, stream);
    for (int i = 0; i < kLayers; ++i) {
      const auto* matrix = reinterpret_cast<const float4*>(weights + i % kDistinct * kMatrix);
      layer<<<kWidth, 256, 0, stream>>>(matrix, reinterpret_cast<const float4*>(state[i % 2]), state[1 - i % 2]);
    }
    cudaMemcpyAsync(logits, state[0], kWidth * sizeof(float), cudaMemcpyDeviceToHost, stream);
    cudaStreamSynchronize(stream);
    token = std::max_element(logits, logits + kWidth) - logits;
  }
  return casebook::report(3);
}

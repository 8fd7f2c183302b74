// Generates tokens with a small draft model, each token as one graph.
#include "casebook.cuh"

constexpr int kLayers = 24, kWidth = 1024, kTokens = 500;

// A warp computes a row.
__global__ void layer(const float* weights, const float* x, float* y) {
  const int row = blockIdx.x * 4 + threadIdx.x / 32, lane = threadIdx.x % 32;
  float sum = 0;
  for (int k = lane; k < kWidth; k += 32) sum += weights[row * kWidth + k] * x[k];
  for (int offset = 16; offset > 0; offset /= 2) sum += __shfl_down_sync(~0u, sum, offset);
  if (lane == 0) y[row] = x[row] + tanhf(sum);
}

__global__ void remember(const float* x, float* cache, const int* position) {
  cache[*position * kWidth + threadIdx.x] = x[threadIdx.x];
}

int main(int argc, char** argv) {
  const bool fixed = casebook::begin(argc, argv);
  float* weights = casebook::device_array<float>(kLayers * kWidth * kWidth);
  float* state[] = {casebook::device_array<float>(kWidth), casebook::device_array<float>(kWidth)};
  float* cache = casebook::device_array<float>(kTokens * kWidth);
  int* position = casebook::device_array<int>(1);
  int* host_position = casebook::pinned_array<int>(1);
  float* logits = casebook::pinned_array<float>(kWidth);
  cudaStream_t stream;
  cudaStreamCreate(&stream);

  cudaGraphExec_t decode = nullptr;
  for (int token = 0; token < kTokens; ++token) {
    const casebook::Step step;
    *host_position = token;
    if (!fixed || !decode) {
      if (decode) cudaGraphExecDestroy(decode);  // the fault
      cudaGraph_t graph;
      cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);  // the fault
      cudaMemcpyAsync(position, host_position, sizeof(int), cudaMemcpyHostToDevice, stream);
      for (int i = 0; i < kLayers; ++i) {
        layer<<<kWidth / 4, 128, 0, stream>>>(weights + i * kWidth * kWidth, state[i % 2], state[1 - i % 2]);
      }
      remember<<<1, kWidth, 0, stream>>>(state[0], cache, position);
      cudaMemcpyAsync(logits, state[0], kWidth * sizeof(float), cudaMemcpyDeviceToHost, stream);
      cudaStreamEndCapture(stream, &graph);  // the fault
      cudaGraphInstantiate(&decode, graph);  // the fault
      cudaGraphDestroy(graph);
    }
    cudaGraphLaunch(decode, stream);
    cudaStreamSynchronize(stream);
  }
  return casebook::report(10);
}

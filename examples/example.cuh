// What the examples share. Each has one fault, marked in its source, and avoids it when run with --fixed.
#pragma once

#include <cuda_runtime.h>
#include <nvtx3/nvToolsExt.h>

#include <cstdio>
#include <cstdlib>
#include <cstring>

constexpr int block_size = 256;

inline bool wants_fix(int argc, char** argv) { return argc > 1 && std::strcmp(argv[1], "--fixed") == 0; }

inline void check(cudaError_t result) {
  if (result == cudaSuccess) return;
  std::fprintf(stderr, "CUDA failed: %s\n", cudaGetErrorString(result));
  std::exit(1);
}

// Names a stretch of the program in the report.
struct Range {
  explicit Range(const char* name) { nvtxRangePushA(name); }
  ~Range() { nvtxRangePop(); }
};

// Enough blocks to fill the GPU once.
inline int full_grid() {
  int sm_count = 0;
  int threads_per_sm = 0;
  check(cudaDeviceGetAttribute(&sm_count, cudaDevAttrMultiProcessorCount, 0));
  check(cudaDeviceGetAttribute(&threads_per_sm, cudaDevAttrMaxThreadsPerMultiProcessor, 0));
  return sm_count * (threads_per_sm / block_size);
}

inline float* device_floats(size_t count) {
  float* values = nullptr;
  check(cudaMalloc(&values, count * sizeof(float)));
  check(cudaMemset(values, 0, count * sizeof(float)));
  return values;
}

inline float* pinned_floats(size_t count) {
  float* values = nullptr;
  check(cudaMallocHost(&values, count * sizeof(float)));
  return values;
}

inline cudaStream_t new_stream() {
  cudaStream_t stream = nullptr;
  check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  return stream;
}

// Stands for real work, with one value a thread. Its time grows with `rounds`.
static __global__ void relax(float* values, int rounds) {
  float value = values[blockIdx.x * blockDim.x + threadIdx.x];
  for (int round = 0; round < rounds; ++round) value = value * 0.999f + 0.001f;
  values[blockIdx.x * blockDim.x + threadIdx.x] = value;
}

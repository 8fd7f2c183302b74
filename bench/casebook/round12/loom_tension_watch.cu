// Looks for a repeating snag in the warp tension of every loom in a weaving shed.
#include <nvtx3/nvToolsExt.h>

#include <algorithm>

#include "casebook.cuh"

constexpr int kLooms = 288, kSamples = 512, kWindows = 80;
constexpr size_t kTraceBytes = kSamples * sizeof(float);

// One block for each loom, and one thread for each lag of the autocorrelation.
__global__ void strongest_repeat(const float* traces, float* repeats) {
  __shared__ float trace[kSamples], strength[kSamples];
  const int lag = threadIdx.x;
  trace[lag] = traces[blockIdx.x * kSamples + lag];
  __syncthreads();
  float sum = 0;
  for (int i = 0; i < kSamples; ++i) sum += trace[i] * trace[(i + lag) % kSamples];
  strength[lag] = lag == 0 ? 0 : sum / kSamples;
  for (int half = kSamples / 2; half > 0; half /= 2) {
    __syncthreads();
    if (lag < half) strength[lag] = fmaxf(strength[lag], strength[lag + half]);
  }
  if (lag == 0) repeats[blockIdx.x] = strength[0];
}

int main(int argc, char** argv) {
  const bool fixed = casebook::begin(argc, argv);
  // Each loom's controller fills a log of its own.
  constexpr int kLogSamples = kWindows * kSamples;
  float* logs = casebook::pinned_array<float>(kLooms * kLogSamples);
  for (int i = 0; i < kLooms * kLogSamples; ++i) logs[i] = 0.01f * (i % 97 - 48);
  float* packed = casebook::pinned_array<float>(kLooms * kSamples);
  float* verdicts = casebook::pinned_array<float>(kLooms);
  float* traces = casebook::device_array<float>(kLooms * kSamples);
  float* repeats = casebook::device_array<float>(kLooms);
  cudaStream_t stream;
  casebook::check(cudaStreamCreate(&stream));

  long snags = 0;
  for (int window = 0; window < kWindows; ++window) {
    const casebook::Step step;
    nvtxRangePushA("window");
    for (int loom = 0; loom < kLooms; ++loom) {
      const float* latest = logs + loom * kLogSamples + window * kSamples;
      if (fixed) {
        std::memcpy(packed + loom * kSamples, latest, kTraceBytes);
      } else {
        cudaMemcpyAsync(traces + loom * kSamples, latest, kTraceBytes, cudaMemcpyHostToDevice, stream);  // the fault
      }
    }
    if (fixed) cudaMemcpyAsync(traces, packed, kLooms * kTraceBytes, cudaMemcpyHostToDevice, stream);
    strongest_repeat<<<kLooms, kSamples, 0, stream>>>(traces, repeats);
    cudaMemcpyAsync(verdicts, repeats, kLooms * sizeof(float), cudaMemcpyDeviceToHost, stream);
    casebook::check(cudaStreamSynchronize(stream));
    snags += std::count_if(verdicts, verdicts + kLooms, [](float repeat) { return repeat > 0.5f; });
    nvtxRangePop();
  }
  std::fprintf(stderr, "%ld snags\n", snags);
  return casebook::report(4);
}

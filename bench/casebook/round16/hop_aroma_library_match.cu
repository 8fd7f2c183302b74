// Matches the mass spectra of hop oils against a library of compounds, with a thread for each of two instruments.
#include <cublas_v2.h>
#include <nvtx3/nvToolsExt.h>
#include <thrust/device_vector.h>
#include <thrust/tabulate.h>

#include <thread>

#include "casebook.cuh"

constexpr int kMasses = 1024, kCompounds = 32768, kScans = 2048, kInstruments = 2, kInjections = 150;

struct Peak {
  __host__ __device__ float operator()(unsigned index) const { return (index * 2654435761u >> 20) / 4096.0f; }
};

__global__ void best_score(const float* scores, int* best) {
  float most = 0;
  for (int i = threadIdx.x; i < kCompounds; i += blockDim.x) most = fmaxf(most, scores[blockIdx.x * kCompounds + i]);
  for (int lanes = 16; lanes; lanes /= 2) most = fmaxf(most, __shfl_xor_sync(~0u, most, lanes));
  if (threadIdx.x % 32 == 0) atomicMax(best + blockIdx.x, __float_as_int(most));  // positive floats order as integers
}

struct Instrument {
  float *acquired = casebook::pinned_array<float>(kScans * kMasses), *results = casebook::pinned_array<float>(kScans);
  float* scans = casebook::device_array<float>(kScans * kMasses);
  float* scores = casebook::device_array<float>(kScans * kCompounds);
  int* best = casebook::device_array<int>(kScans);
  cudaStream_t stream;
  cublasHandle_t blas;

  Instrument() {
    for (int i = 0; i < kScans * kMasses; ++i) acquired[i] = Peak()(3 * i);
    casebook::check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    casebook::require(cublasCreate(&blas) == CUBLAS_STATUS_SUCCESS, "Cannot start cuBLAS.");
    cublasSetStream(blas, stream);
  }

  void work_through_queue(const float* library) {
    const float one = 1, zero = 0;
    for (int injection = 0; injection < kInjections; ++injection) {
      const casebook::Step step;
      nvtxRangePushA("injection");
      casebook::check(cudaMemcpyAsync(scans, acquired, kScans * kMasses * sizeof(float), cudaMemcpyDefault, stream));
      casebook::check(cudaMemsetAsync(best, 0, kScans * sizeof(int), stream));
      const cublasStatus_t status = cublasSgemm(blas, CUBLAS_OP_T, CUBLAS_OP_N, kCompounds, kScans, kMasses, &one,
                                                library, kMasses, scans, kMasses, &zero, scores, kCompounds);
      casebook::require(status == CUBLAS_STATUS_SUCCESS, "The multiplication failed.");
      best_score<<<kScans, 256, 0, stream>>>(scores, best);
      casebook::check(cudaMemcpyAsync(results, best, kScans * sizeof(float), cudaMemcpyDefault, stream));
      casebook::check(cudaStreamSynchronize(stream));
      nvtxRangePop();
    }
  }
};

int main(int argc, char** argv) {
  casebook::begin(argc, argv);
  thrust::device_vector<float> library(kCompounds * kMasses);
  thrust::tabulate(library.begin(), library.end(), Peak());
  Instrument instruments[kInstruments];
  std::vector<std::thread> threads;
  for (Instrument& each : instruments) {
    threads.emplace_back(&Instrument::work_through_queue, &each, thrust::raw_pointer_cast(library.data()));
  }
  for (std::thread& thread : threads) thread.join();
  return casebook::report(5 * kInstruments);
}

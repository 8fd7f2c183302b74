// Builds a herd's kinship matrix from blocks of genetic markers, uploading each block while the last is multiplied.
#include <cublas_v2.h>

#include <cstdint>
#include <nvtx3/nvtx3.hpp>

#include "casebook.cuh"

constexpr int kAnimals = 8192, kMarkers = 2048, kCalls = kAnimals * kMarkers, kBlocks = 220, kWarmUp = 10;

__global__ void centre(const uint8_t* calls, float* dosages) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  dosages[i] = calls[i] - 1.f;
}

int main(int argc, char** argv) {
  casebook::begin(argc, argv);
  uint8_t* archive = casebook::pinned_array<uint8_t>(size_t{4} * kCalls);
  for (size_t i = 0; i < size_t{4} * kCalls; ++i) archive[i] = static_cast<uint8_t>((i * 2654435761u >> 13) % 3);
  uint8_t* calls[2] = {casebook::device_array<uint8_t>(kCalls), casebook::device_array<uint8_t>(kCalls)};
  float* dosages = casebook::device_array<float>(kCalls);
  float* kinship = casebook::device_array<float>(size_t{kAnimals} * kAnimals);
  cudaStream_t upload, compute;
  cudaStreamCreateWithFlags(&upload, cudaStreamNonBlocking);
  cudaStreamCreateWithFlags(&compute, cudaStreamNonBlocking);
  cudaEvent_t arrived[2], consumed[2];
  for (int slot = 0; slot < 2; ++slot) {
    cudaEventCreateWithFlags(&arrived[slot], cudaEventDisableTiming);
    cudaEventCreateWithFlags(&consumed[slot], cudaEventDisableTiming);
  }
  cublasHandle_t blas;
  casebook::require(cublasCreate(&blas) == CUBLAS_STATUS_SUCCESS, "Cannot start cuBLAS.");
  cublasSetStream(blas, compute);

  const float weight = 1.f / (kMarkers * kBlocks), one = 1.f;
  for (int block = 0; block < kBlocks; ++block) {
    if (block == kWarmUp) casebook::start_clock();
    const nvtx3::scoped_range range("block");
    const int slot = block % 2;
    cudaEventSynchronize(consumed[slot]);
    cudaMemcpyAsync(calls[slot], archive + block % 4 * kCalls, kCalls, cudaMemcpyHostToDevice, upload);
    cudaEventRecord(arrived[slot], upload);
    cudaStreamWaitEvent(compute, arrived[slot]);
    centre<<<kCalls / 256, 256, 0, compute>>>(calls[slot], dosages);
    cudaEventRecord(consumed[slot], compute);
    const cublasStatus_t status = cublasSsyrk(blas, CUBLAS_FILL_MODE_LOWER, CUBLAS_OP_N, kAnimals, kMarkers, &weight,
                                              dosages, kAnimals, &one, kinship, kAnimals);
    casebook::require(status == CUBLAS_STATUS_SUCCESS, "The product failed.");
  }
  return casebook::report_mean(kBlocks - kWarmUp);
}

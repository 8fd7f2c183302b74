// Links census returns to the address register, by the similarity of their embeddings.
#include <cublas_v2.h>
#include <cuda_fp16.h>
#include <nvtx3/nvToolsExt.h>

#include "casebook.cuh"

constexpr int kAddresses = 1 << 18, kReturns = 2048, kWidth = 512, kBatches = 500, kValues = kReturns * kWidth;
using Match = unsigned long long;  // the score above the address, so that one maximum finds both

__global__ void embed(__half* values) {
  const unsigned i = blockIdx.x * blockDim.x + threadIdx.x, bits = i * 2654435761u;
  values[i] = __float2half(((bits ^ bits >> 15) * 2246822519u >> 24) / 2048.0f - 0.0625f);
}

__global__ void best_address(const __half2* scores, Match* matches) {
  const __half2* row = scores + size_t{blockIdx.x} * (kAddresses / 2);
  float best = 0;
  unsigned address = 0;
#pragma unroll 8
  for (int i = threadIdx.x; i < kAddresses / 2; i += 256) {
    const float2 pair = __half22float2(row[i]);
    if (fmaxf(pair.x, pair.y) > best) address = 2 * i + (pair.y > pair.x);
    best = fmaxf(best, fmaxf(pair.x, pair.y));
  }
  atomicMax(matches + blockIdx.x, Match{__float_as_uint(best)} << 32 | address);
}

int main(int argc, char** argv) {
  casebook::begin(argc, argv);
  auto* addresses = casebook::device_array<__half>(kAddresses * kWidth);
  auto* returns = casebook::device_array<__half>(kValues);
  auto* scores = casebook::device_array<__half2>(size_t{kReturns} * kAddresses / 2);
  auto* matches = casebook::device_array<Match>(kReturns);
  auto* inbox = casebook::pinned_array<__half>(8 * kValues);
  auto* links = casebook::pinned_array<Match>(kBatches * kReturns);
  embed<<<kAddresses * kWidth / 256, 256>>>(addresses);
  casebook::check(cudaMemcpy(inbox, addresses, 8 * kValues * sizeof(__half), cudaMemcpyDeviceToHost));
  cudaStream_t stream;
  casebook::check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  cublasHandle_t blas;
  casebook::require(cublasCreate(&blas) == CUBLAS_STATUS_SUCCESS, "Cannot start cuBLAS.");
  cublasSetStream(blas, stream);

  const float one = 1, zero = 0;
  for (int batch = 0; batch < kBatches; ++batch) {
    if (batch == 10) casebook::start_clock();
    nvtxRangePushA("link batch");
    cudaMemcpyAsync(returns, inbox + batch % 8 * kValues, kValues * sizeof(__half), cudaMemcpyHostToDevice, stream);
    const cublasStatus_t status = cublasGemmEx(blas, CUBLAS_OP_T, CUBLAS_OP_N, kAddresses, kReturns, kWidth, &one,
                                               addresses, CUDA_R_16F, kWidth, returns, CUDA_R_16F, kWidth, &zero,
                                               scores, CUDA_R_16F, kAddresses, CUBLAS_COMPUTE_32F, CUBLAS_GEMM_DEFAULT);
    casebook::require(status == CUBLAS_STATUS_SUCCESS, "Cannot score the batch.");
    cudaMemsetAsync(matches, 0, kReturns * sizeof(Match), stream);
    best_address<<<kReturns, 256, 0, stream>>>(scores, matches);
    cudaMemcpyAsync(links + batch * kReturns, matches, kReturns * sizeof(Match), cudaMemcpyDeviceToHost, stream);
    nvtxRangePop();
  }
  return casebook::report_mean(kBatches - 10);
}

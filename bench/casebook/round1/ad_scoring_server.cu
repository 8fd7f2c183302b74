// Scores the candidate advertisements of requests that arrive at random.
#include <cublas_v2.h>
#include <nvtx3/nvToolsExt.h>

#include <random>
#include <thread>

#include "casebook.cuh"

constexpr int kFeatures = 128, kHidden = 2048, kMostCandidates = 2048;

__global__ void relu(float* x) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  x[i] = fmaxf(x[i], 0.f);
}

int main(int argc, char** argv) {
  const bool fixed = casebook::begin(argc, argv);
  cublasHandle_t blas;
  casebook::require(cublasCreate(&blas) == CUBLAS_STATUS_SUCCESS, "cuBLAS did not start.");
  cublasSetMathMode(blas, CUBLAS_TF32_TENSOR_OP_MATH);
  float* weights = casebook::device_array<float>(kHidden * kHidden);
  float* input = casebook::device_array<float>(kMostCandidates * kFeatures);
  float* request = casebook::pinned_array<float>(kMostCandidates * kFeatures);
  float* reply = casebook::pinned_array<float>(kMostCandidates);
  float* first = fixed ? casebook::device_array<float>(kMostCandidates * kHidden) : nullptr;
  float* second = fixed ? casebook::device_array<float>(kMostCandidates * kHidden) : nullptr;
  const float one = 1, zero = 0;
  const auto dense = [&](const float* x, int in, float* y, int out, int rows) {
    cublasSgemm(blas, CUBLAS_OP_N, CUBLAS_OP_N, out, rows, in, &one, weights, out, x, in, &zero, y, out);
  };

  std::mt19937 random(1);
  std::exponential_distribution<double> gap_ms(1.0);
  for (int served = 0; served < 260; ++served) {
    std::this_thread::sleep_for(std::chrono::duration<double, std::milli>(gap_ms(random)));
    const int rows = 1024 + 512 * (random() % 3);
    const casebook::Step step;
    nvtxRangePushA("request");
    if (!fixed) {
      cudaMalloc(&first, sizeof(float) * rows * kHidden);   // the fault
      cudaMalloc(&second, sizeof(float) * rows * kHidden);  // the fault
    }
    cudaMemcpyAsync(input, request, sizeof(float) * rows * kFeatures, cudaMemcpyHostToDevice);
    dense(input, kFeatures, first, kHidden, rows);
    relu<<<rows * kHidden / 256, 256>>>(first);
    dense(first, kHidden, second, kHidden, rows);
    dense(second, kHidden, first, 1, rows);
    cudaMemcpyAsync(reply, first, sizeof(float) * rows, cudaMemcpyDeviceToHost);
    cudaStreamSynchronize(nullptr);
    if (!fixed) {
      cudaFree(first);   // the fault
      cudaFree(second);  // the fault
    }
    nvtxRangePop();
  }
  return casebook::report(20);
}

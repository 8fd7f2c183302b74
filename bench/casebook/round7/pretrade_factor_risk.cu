// Checks each block order before it is sent, by working out what every account's factor variance would become.
#include <cublas_v2.h>

#include <memory>
#include <random>
#include <thread>

#include "casebook.cuh"

constexpr int kAssets = 4096, kFactors = 128, kAccounts = 256, kOrders = 120;

struct Blas {
  Blas() { casebook::require(cublasCreate(&handle) == CUBLAS_STATUS_SUCCESS, "Cannot start cuBLAS."); }  // the fault
  ~Blas() { cublasDestroy(handle); }                                                                     // the fault
  cublasHandle_t handle = nullptr;
};

// Multiplies a matrix with a row for each factor by one with a column for each account.
void multiply(const float* left, const float* right, int inner, float* product, std::shared_ptr<Blas> blas) {
  if (!blas) blas = std::make_shared<Blas>();  // the fault
  const float one = 1.f, zero = 0.f;
  const cublasStatus_t status = cublasSgemm(blas->handle, CUBLAS_OP_N, CUBLAS_OP_N, kFactors, kAccounts, inner, &one,
                                            left, kFactors, right, inner, &zero, product, kFactors);
  casebook::require(status == CUBLAS_STATUS_SUCCESS, "The product failed.");
}

__global__ void allot(int asset, float shares, float* holdings) { holdings[threadIdx.x * kAssets + asset] += shares; }

__global__ void variance(const float* exposures, const float* weighted, float* variances) {
  float sum = 0.f;
  for (int i = blockIdx.x * kFactors + threadIdx.x; i < (blockIdx.x + 1) * kFactors; i += 32) {
    sum += exposures[i] * weighted[i];
  }
  for (int lane = 16; lane > 0; lane /= 2) sum += __shfl_down_sync(~0u, sum, lane);
  if (threadIdx.x == 0) variances[blockIdx.x] = sum;
}

int main(int argc, char** argv) {
  const bool fixed = casebook::begin(argc, argv);
  float* loadings = casebook::device_array<float>(kFactors * kAssets);
  float* covariance = casebook::device_array<float>(kFactors * kFactors);
  float* holdings = casebook::device_array<float>(kAssets * kAccounts);
  float* exposures = casebook::device_array<float>(kFactors * kAccounts);
  float* weighted = casebook::device_array<float>(kFactors * kAccounts);
  float* variances = casebook::device_array<float>(kAccounts);
  float* answer = casebook::pinned_array<float>(kAccounts);
  const std::shared_ptr<Blas> blas = fixed ? std::make_shared<Blas>() : nullptr;  // the fault

  std::mt19937 random(3);
  int breaches = 0;
  for (int order = 0; order < kOrders; ++order) {
    std::this_thread::sleep_for(std::chrono::microseconds(3000 + random() % 8000));
    const casebook::Step step;
    allot<<<1, kAccounts>>>(random() % kAssets, 100.f, holdings);
    multiply(loadings, holdings, kAssets, exposures, blas);     // the fault
    multiply(covariance, exposures, kFactors, weighted, blas);  // the fault
    variance<<<kAccounts, 32>>>(exposures, weighted, variances);
    casebook::check(cudaMemcpy(answer, variances, kAccounts * sizeof(float), cudaMemcpyDeviceToHost));
    for (int account = 0; account < kAccounts; ++account) breaches += answer[account] > 1e6f;
  }
  std::printf("%d limits breached\n", breaches);
  return casebook::report(5);
}

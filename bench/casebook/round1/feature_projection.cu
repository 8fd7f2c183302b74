// Projects shards of feature vectors onto their principal components, and counts the outliers of each shard.
#include <cublas_v2.h>

#include "casebook.cuh"

constexpr int kRows = 8192, kFeatures = 1536, kComponents = 1024, kShards = 3;

__global__ void count_outliers(const float* projected, int* count) {
  if (fabsf(projected[blockIdx.x * blockDim.x + threadIdx.x]) > 4.f) atomicAdd(count, 1);
}

int main(int argc, char** argv) {
  const bool fixed = casebook::begin(argc, argv);
  cublasHandle_t blas;
  casebook::require(cublasCreate(&blas) == CUBLAS_STATUS_SUCCESS, "cuBLAS did not start.");
  constexpr size_t kBytes = sizeof(float) * kRows * kFeatures;
  std::vector<std::vector<float>> shards(kShards, std::vector<float>(kRows * kFeatures, 0.5f));
  if (fixed) {
    for (auto& shard : shards) cudaHostRegister(shard.data(), kBytes, cudaHostRegisterDefault);
  }
  float* features = casebook::device_array<float>(kRows * kFeatures);
  float* basis = casebook::device_array<float>(kComponents * kFeatures);
  float* projected = casebook::device_array<float>(kRows * kComponents);
  int* count = casebook::device_array<int>(1);
  int* outliers = casebook::pinned_array<int>(1);
  const float one = 1, zero = 0;

  for (int i = 0; i < 80; ++i) {
    const casebook::Step step;
    cudaMemcpy(features, shards[i % kShards].data(), kBytes, cudaMemcpyHostToDevice);  // the fault
    cublasSgemm(blas, CUBLAS_OP_N, CUBLAS_OP_N, kComponents, kRows, kFeatures, &one, basis, kComponents, features,
                kFeatures, &zero, projected, kComponents);
    count_outliers<<<kRows * kComponents / 256, 256>>>(projected, count);
    cudaMemcpy(outliers, count, sizeof(int), cudaMemcpyDeviceToHost);
  }
  return casebook::report(4);
}

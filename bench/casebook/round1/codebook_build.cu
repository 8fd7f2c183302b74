// Builds a codebook in two phases: it whitens the vectors, then assigns them to centroids and moves those.
#include <cublas_v2.h>

#include <utility>

#include "casebook.cuh"

constexpr int kVectors = 65536, kWidth = 1024, kCentroids = 2048, kWhitenings = 40, kRefinements = 50;

__global__ void assign(const float* similarity, int* nearest) {
  const int vector = blockIdx.x * blockDim.x + threadIdx.x;
  int best = vector % kCentroids;
  float most = similarity[best * kVectors + vector];
  for (int c = 0; c < kCentroids; ++c) {
    const float value = similarity[c * kVectors + vector];
    if (value > most) most = value, best = c;
  }
  nearest[vector] = best;
}

__global__ void pull(const float* vectors, const int* nearest, float* centroids) {
  const int vector = blockIdx.x * blockDim.x + threadIdx.x, k = blockIdx.y;
  atomicAdd(&centroids[nearest[vector] * kWidth + k], 1e-3f * vectors[k * kVectors + vector]);
}

int main(int argc, char** argv) {
  casebook::begin(argc, argv);
  cublasHandle_t blas;
  casebook::require(cublasCreate(&blas) == CUBLAS_STATUS_SUCCESS, "cuBLAS did not start.");
  float* vectors = casebook::device_array<float>(kVectors * kWidth);
  float* spare = casebook::device_array<float>(kVectors * kWidth);
  float* rotation = casebook::device_array<float>(kWidth * kWidth);
  float* centroids = casebook::device_array<float>(kCentroids * kWidth);
  float* similarity = casebook::device_array<float>(kVectors * kCentroids);
  int* nearest = casebook::device_array<int>(kVectors);
  const float one = 1, zero = 0;
  const auto times = [&](const float* matrix, int columns, float* product) {
    cublasSgemm(blas, CUBLAS_OP_N, CUBLAS_OP_N, kVectors, columns, kWidth, &one, vectors, kVectors, matrix, kWidth,
                &zero, product, kVectors);
  };

  times(rotation, kWidth, spare);
  casebook::start_clock();
  for (int i = 0; i < kWhitenings; ++i) {
    times(rotation, kWidth, spare);
    std::swap(vectors, spare);
  }
  for (int i = 0; i < kRefinements; ++i) {
    times(centroids, kCentroids, similarity);
    assign<<<kVectors / 128, 128>>>(similarity, nearest);
    pull<<<dim3(kVectors / 256, kWidth), 256>>>(vectors, nearest, centroids);
  }
  return casebook::report_mean(kWhitenings + kRefinements);
}

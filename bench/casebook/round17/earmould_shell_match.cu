// Finds the stock hearing-aid shell whose shape is nearest to each of a laboratory's scanned ear impressions.
#include <cublas_v2.h>
#include <nvtx3/nvToolsExt.h>

#include "casebook.cuh"

constexpr int kShells = 8192, kEars = 4096, kFeatures = 2048, kBatches = 260, kWarmUp = 6;

__global__ void describe(float* features, unsigned seed) {
  const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  unsigned bits = (i + seed * 0x9e3779b9u) * 0x85ebca6bu;
  bits = (bits ^ bits >> 15) * 0xc2b2ae35u;
  features[i] = (bits >> 8) / 8388608.0f - 1;
}

// Each row of `fits` is a shell's, so a warp reads neighbouring ears.
__global__ void choose(const float* fits, unsigned long long* best) {
  const int ear = blockIdx.x * blockDim.x + threadIdx.x;
  unsigned long long top = 0;
  for (int shell = blockIdx.y; shell < kShells; shell += gridDim.y) {
    const unsigned long long fit = __float_as_uint(fmaxf(0.0f, fits[shell * kEars + ear]));
    top = max(top, fit << 32 | shell);
  }
  atomicMax(best + ear, top);
}

int main(int argc, char** argv) {
  casebook::begin(argc, argv);
  float* shells = casebook::device_array<float>(kShells * kFeatures);
  float* ears = casebook::device_array<float>(kEars * kFeatures);
  float* fits = casebook::device_array<float>(kShells * kEars);
  auto* best = casebook::device_array<unsigned long long>(kBatches * kEars);
  auto* orders = casebook::pinned_array<unsigned long long>(kBatches * kEars);
  cudaStream_t stream;
  casebook::check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  cublasHandle_t blas;
  casebook::require(cublasCreate(&blas) == CUBLAS_STATUS_SUCCESS, "Cannot start cuBLAS.");
  casebook::require(cublasSetStream(blas, stream) == CUBLAS_STATUS_SUCCESS, "Cannot set the stream of cuBLAS.");
  describe<<<kShells * kFeatures / 256, 256, 0, stream>>>(shells, 0);

  const float one = 1, zero = 0;
  for (int batch = 0; batch < kBatches; ++batch) {
    if (batch == kWarmUp) casebook::start_clock();
    nvtxRangePushA("compare");
    describe<<<kEars * kFeatures / 256, 256, 0, stream>>>(ears, batch + 1);
    const cublasStatus_t status = cublasSgemm(blas, CUBLAS_OP_N, CUBLAS_OP_T, kEars, kShells, kFeatures, &one, ears,
                                              kEars, shells, kShells, &zero, fits, kEars);
    casebook::require(status == CUBLAS_STATUS_SUCCESS, "Cannot compare the shapes.");
    nvtxRangePop();
    nvtxRangePushA("choose");
    const int first = batch * kEars;
    choose<<<dim3(kEars / 256, 128), 256, 0, stream>>>(fits, best + first);
    casebook::check(cudaMemcpyAsync(orders + first, best + first, kEars * sizeof *best, cudaMemcpyDefault, stream));
    nvtxRangePop();
  }
  return casebook::report_mean(kBatches - kWarmUp);
}

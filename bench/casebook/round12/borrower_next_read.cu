// Picks a book to suggest to each of a library's borrowers, in the nightly run.
#include <cublas_v2.h>
#include <nvtx3/nvToolsExt.h>

#include "casebook.cuh"

constexpr int kTitles = 65536, kTastes = 256, kGroup = 8192, kGroups = 128, kWarmUp = 3, kThreads = 256;

__global__ void make_up(float* factors) {
  const unsigned i = blockIdx.x * blockDim.x + threadIdx.x, mixed = i * 2654435761u;
  factors[i] = ((mixed ^ (mixed >> 13)) % 2001) * 1e-3f - 1;
}

// One block for each borrower.
__global__ void best_title(const float* appeal, int* suggestions) {
  __shared__ int best[kThreads];
  const float* own = appeal + size_t{blockIdx.x} * kTitles;
  int favourite = threadIdx.x;
  float most = own[favourite];
  for (int title = threadIdx.x; title < kTitles; title += kThreads) {
    if (own[title] > most) most = own[title], favourite = title;
  }
  best[threadIdx.x] = favourite;
  for (int half = kThreads / 2; half > 0; half /= 2) {
    __syncthreads();
    if (threadIdx.x < half && own[best[threadIdx.x + half]] > own[best[threadIdx.x]]) {
      best[threadIdx.x] = best[threadIdx.x + half];
    }
  }
  if (threadIdx.x == 0) suggestions[blockIdx.x] = best[0];
}

int main(int argc, char** argv) {
  casebook::begin(argc, argv);
  cublasHandle_t blas;
  casebook::require(cublasCreate(&blas) == CUBLAS_STATUS_SUCCESS, "cuBLAS did not start.");
  float* titles = casebook::device_array<float>(kTitles * kTastes);
  float* borrowers = casebook::device_array<float>(kGroups * kGroup * kTastes);
  float* appeal = casebook::device_array<float>(size_t{kGroup} * kTitles);
  int* suggestions = casebook::device_array<int>(kGroup);
  int* letters = casebook::pinned_array<int>(kGroups * kGroup);
  make_up<<<kTitles * kTastes / kThreads, kThreads>>>(titles);
  make_up<<<kGroups * kGroup * kTastes / kThreads, kThreads>>>(borrowers);

  const float one = 1, zero = 0;
  for (int group = 0; group < kGroups; ++group) {
    if (group == kWarmUp) casebook::start_clock();
    nvtxRangePushA("group");
    const auto status = cublasSgemm(blas, CUBLAS_OP_T, CUBLAS_OP_N, kTitles, kGroup, kTastes, &one, titles, kTastes,
                                    borrowers + group * kGroup * kTastes, kTastes, &zero, appeal, kTitles);
    casebook::require(status == CUBLAS_STATUS_SUCCESS, "The product failed.");
    best_title<<<kGroup, kThreads>>>(appeal, suggestions);
    cudaMemcpyAsync(letters + group * kGroup, suggestions, kGroup * sizeof(int), cudaMemcpyDeviceToHost);
    nvtxRangePop();
  }
  return casebook::report_mean(kGroups - kWarmUp);
}

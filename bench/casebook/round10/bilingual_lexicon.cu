// Builds a dictionary from two languages' aligned word vectors: words that are each other's nearest neighbour.
#include <cublas_v2.h>

#include "casebook.cuh"

constexpr int kWords = 98304, kWidth = 320, kBatch = 2048, kBatches = kWords / kBatch, kDialects = 4;

void check(cublasStatus_t status) { casebook::require(status == CUBLAS_STATUS_SUCCESS, "A cuBLAS call failed."); }

__device__ float noise(unsigned key) {
  key = (key ^ key >> 16) * 0x7feb352du;
  key = (key ^ key >> 15) * 0x846ca68bu;
  return (key >> 8) / 8388608.f - 1;
}

__global__ void embed(float* vectors, unsigned language) {
  const unsigned entry = blockIdx.x * blockDim.x + threadIdx.x;
  vectors[entry] = noise(entry) + 1.5f * noise(entry + (language + 1) * kWords * kWidth);
}

// A block for each word. A positive score's bits sort as the score does, so the word can ride in the low half.
__global__ void nearest(const float* scores, unsigned long long* best) {
  const float* row = scores + size_t{blockIdx.x} * kWords;
  unsigned long long found = 0;
#pragma unroll 8
  for (unsigned word = threadIdx.x; word < kWords; word += 256) {
    found = max(found, static_cast<unsigned long long>(__float_as_uint(fmaxf(row[word], 0))) << 32 | word);
  }
  for (int lanes = 16; lanes > 0; lanes /= 2) found = max(found, __shfl_xor_sync(~0u, found, lanes));
  if (threadIdx.x % 32 == 0) atomicMax(best + blockIdx.x, found);
}

int main(int argc, char** argv) {
  casebook::begin(argc, argv);
  float* vectors[2] = {casebook::device_array<float>(kWords * kWidth), casebook::device_array<float>(kWords * kWidth)};
  float* scores = casebook::device_array<float>(size_t{kBatch} * kWords);
  auto* best = casebook::device_array<unsigned long long>(kDialects * 2 * kWords);
  auto* matches = casebook::pinned_array<unsigned long long>(kDialects * 2 * kWords);
  cublasHandle_t blas;
  check(cublasCreate(&blas));
  const float one = 1, zero = 0;

  embed<<<kWords * kWidth / 256, 256>>>(vectors[0], 0);
  for (int dialect = 0; dialect < kDialects; ++dialect) {
    embed<<<kWords * kWidth / 256, 256>>>(vectors[1], dialect + 1);
    for (int from = 0; from < 2; ++from) {
      const int offset = (2 * dialect + from) * kWords;
      for (int first = 0; first < kWords; first += kBatch) {
        check(cublasSgemm(blas, CUBLAS_OP_T, CUBLAS_OP_N, kWords, kBatch, kWidth, &one, vectors[1 - from], kWidth,
                          vectors[from] + first * kWidth, kWidth, &zero, scores, kWords));
        nearest<<<kBatch, 256>>>(scores, best + offset + first);
        if (offset + first == 0) casebook::start_clock();
      }
      cudaMemcpyAsync(matches + offset, best + offset, kWords * sizeof(*best), cudaMemcpyDeviceToHost);
    }
  }
  casebook::check(cudaDeviceSynchronize());
  int mutual = 0;
  for (unsigned word = 0; word < kDialects * kWords; ++word) {
    const auto* there = matches + word / kWords * 2 * kWords;
    mutual += static_cast<unsigned>(there[kWords + static_cast<unsigned>(there[word % kWords])]) == word % kWords;
  }
  std::printf("%d entries in %d dictionaries\n", mutual, kDialects);
  return casebook::report_mean(kDialects * 2 * kBatches - 1);
}

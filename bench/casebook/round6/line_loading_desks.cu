// Answers what-if studies from three control-room desks: how often would each transmission line be overloaded?
#include <cublas_v2.h>

#include <algorithm>
#include <random>
#include <thread>

#include "casebook.cuh"

constexpr int kLines = 8192, kBuses = 4096, kScenarios = 2048, kDesks = 3, kStudies = 45;

__global__ void synthesise(float* values, unsigned seed, float scale) {
  const unsigned i = blockIdx.x * blockDim.x + threadIdx.x, mixed = (i + seed) * 2654435761u;
  values[i] = scale * (((mixed ^ mixed >> 15) * 2246822519u >> 8) * 0x1p-23f - 1.f);
}

__global__ void count_overloads(const float* flows, float rating, int* overloads) {
  const float* line = flows + blockIdx.x * kScenarios;
  int count = 0;
  for (int s = threadIdx.x; s < kScenarios; s += blockDim.x) count += __syncthreads_count(fabsf(line[s]) > rating);
  if (threadIdx.x == 0) overloads[blockIdx.x] = count;
}

struct Desk {
  cudaStream_t stream = nullptr;
  cublasHandle_t blas = nullptr;
  float* injections = casebook::device_array<float>(kScenarios * kBuses);
  float* flows = casebook::device_array<float>(kScenarios * kLines);
  int* overloads = casebook::device_array<int>(kLines);
  int* answer = casebook::pinned_array<int>(kLines);
  int worst = 0;

  void study(const float* shift_factors, unsigned seed) {
    const casebook::Step step;
    const float one = 1.f, zero = 0.f;
    synthesise<<<kScenarios * kBuses / 256, 256, 0, stream>>>(injections, seed, 100.f);
    cublasSgemm(blas, CUBLAS_OP_N, CUBLAS_OP_N, kScenarios, kLines, kBuses, &one, injections, kScenarios, shift_factors,
                kBuses, &zero, flows, kScenarios);
    count_overloads<<<kLines, 256, 0, stream>>>(flows, 250.f, overloads);
    cudaMemcpyAsync(answer, overloads, kLines * sizeof(int), cudaMemcpyDeviceToHost, stream);
    casebook::check(cudaStreamSynchronize(stream));
    worst = std::max(worst, *std::max_element(answer, answer + kLines));
  }
};

int main(int argc, char** argv) {
  casebook::begin(argc, argv);
  float* shift_factors = casebook::device_array<float>(kLines * kBuses);
  synthesise<<<kLines * kBuses / 256, 256>>>(shift_factors, 1, 0.05f);
  casebook::check(cudaDeviceSynchronize());
  Desk desks[kDesks];
  for (Desk& desk : desks) {
    casebook::check(cudaStreamCreateWithFlags(&desk.stream, cudaStreamNonBlocking));
    casebook::require(cublasCreate(&desk.blas) == CUBLAS_STATUS_SUCCESS, "Cannot start cuBLAS.");
    cublasSetStream(desk.blas, desk.stream);
    desk.study(shift_factors, 0);
  }
  std::thread operators[kDesks];
  for (int d = 0; d < kDesks; ++d) {
    operators[d] = std::thread([&, d] {
      std::mt19937 chance(d);
      for (int n = 0; n < kStudies; ++n) {
        std::this_thread::sleep_for(std::chrono::microseconds(12'000 + chance() % 30'000));
        desks[d].study(shift_factors, chance());
      }
    });
  }
  for (std::thread& thread : operators) thread.join();
  return casebook::report(kDesks);
}

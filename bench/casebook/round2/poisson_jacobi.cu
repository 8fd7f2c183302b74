// Solves Poisson's equation on a plate by Jacobi sweeps, until the largest change is small.
#include <utility>

#include "casebook.cuh"

constexpr int kSide = 1536, kMostSweeps = 9000, kWarmUp = 100;

__global__ void sweep(const float* u, float* next, int* unsettled) {
  const int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
  if (x == 0 || y == 0 || x == kSide - 1 || y == kSide - 1) return;
  const int i = y * kSide + x;
  const float value = 0.25f * (u[i - 1] + u[i + 1] + u[i - kSide] + u[i + kSide] + 1e-3f);
  next[i] = value;
  if (threadIdx.x == 0 && threadIdx.y == 1 && fabsf(value - u[i]) > 1e-7f) *unsettled = 1;
}

int main(int argc, char** argv) {
  const bool fixed = casebook::begin(argc, argv);
  float* u = casebook::device_array<float>(kSide * kSide);
  float* next = casebook::device_array<float>(kSide * kSide);
  int* flags = casebook::device_array<int>(kMostSweeps);
  int* unsettled = casebook::pinned_array<int>(1);
  const int check_every = fixed ? 50 : 1;

  int sweeps = 0;
  for (*unsettled = 1; *unsettled && sweeps < kMostSweeps; ++sweeps) {
    if (sweeps == kWarmUp) casebook::start_clock();
    sweep<<<dim3(kSide / 64, kSide / 8), dim3(64, 8)>>>(u, next, flags + sweeps);
    std::swap(u, next);
    if (sweeps % check_every == 0) {
      cudaMemcpy(unsettled, flags + sweeps, sizeof(int), cudaMemcpyDeviceToHost);  // the fault
    }
  }
  casebook::require(sweeps > kWarmUp, "The solver stopped before it was timed.");
  return casebook::report_mean(sweeps - kWarmUp);
}

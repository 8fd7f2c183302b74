// An insurer's overnight job: it simulates years of claims, and then works out the reserve under each treaty.
#include <nvtx3/nvToolsExt.h>
#include <thrust/execution_policy.h>
#include <thrust/scan.h>
#include <thrust/sort.h>

#include "casebook.cuh"

constexpr int kYears = 1 << 26, kPerils = 30, kTreaties = 25;

__global__ void add_claims(float* losses, unsigned peril, int claims, float retention) {
  const int year = blockIdx.x * blockDim.x + threadIdx.x;
  unsigned seed = 2654435761u * year + peril;
  float sum = 0;
  for (int claim = 0; claim < claims; ++claim) {
    seed = 1664525u * seed + 1013904223u;
    sum += fminf(-__logf((seed | 1) * 0x1p-32f), retention);
  }
  losses[year] += sum;
}

int main(int argc, char** argv) {
  casebook::begin(argc, argv);
  float* losses = casebook::device_array<float>(kYears);
  float* reserve = casebook::device_array<float>(kYears);
  add_claims<<<kYears / 256, 256>>>(losses, 0, 1, 1.f);
  casebook::start_clock();

  nvtxRangePushA("simulate");
  for (int peril = 1; peril <= kPerils; ++peril) add_claims<<<kYears / 256, 256>>>(losses, peril, 200, 50.f);
  cudaDeviceSynchronize();
  nvtxRangePop();

  nvtxRangePushA("rank");
  thrust::sort(thrust::device, losses, losses + kYears);
  thrust::inclusive_scan(thrust::device, losses, losses + kYears, reserve);
  nvtxRangePop();

  nvtxRangePushA("treaties");
  std::vector<float> tail(kTreaties);
  for (int treaty = 0; treaty < kTreaties; ++treaty) {
    add_claims<<<kYears / 256, 256>>>(reserve, treaty, 300, 1.f + treaty);
    cudaMemcpy(&tail[treaty], reserve + kYears - kYears / 200, sizeof(float), cudaMemcpyDeviceToHost);
  }
  nvtxRangePop();
  return casebook::report_mean(kPerils + kTreaties);
}

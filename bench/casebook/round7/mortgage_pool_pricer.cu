// Prices a desk's mortgage pools after each move of the yield curve, over rate paths on which borrowers prepay.
#include <random>

#include "casebook.cuh"

constexpr int kPools = 20, kPaths = 1 << 17, kMonths = 360, kThreads = 512, kMoves = 100;

// blockIdx.x is the pool, and the blocks along y share its paths.
__global__ void price_pools(float short_rate, float* prices) {
  const float coupon = 0.03f + 0.002f * blockIdx.x;
  float value = 0.f;
  for (int path = blockIdx.y * kThreads + threadIdx.x; path < kPaths; path += gridDim.y * kThreads) {
    unsigned state = path * 2654435761u + 1u;
    float rate = short_rate, balance = 100.f, discount = 1.f;
    for (int month = 0; month < kMonths; ++month) {
      state = state * 1664525u + 1013904223u;
      rate += 0.01f * (0.04f - rate) + 0.008f * (state * 0x1p-32f - 0.5f);
      const float prepaid = 0.002f + __fdividef(0.04f, 1.f + __expf(200.f * (rate + 0.015f - coupon)));
      const float principal = balance * fminf(1.f, prepaid + __fdividef(1.f, kMonths - month));
      discount *= __expf(rate * (-1.f / 12));
      value += discount * (principal + balance * coupon * (1.f / 12));
      balance -= principal;
    }
  }
  for (int lane = 16; lane > 0; lane /= 2) value += __shfl_down_sync(~0u, value, lane);
  if (threadIdx.x % 32 == 0) atomicAdd(prices + blockIdx.x, value / kPaths);
}

int main(int argc, char** argv) {
  const bool fixed = casebook::begin(argc, argv);
  float* prices = casebook::device_array<float>(kPools);
  float* marks = casebook::pinned_array<float>(kPools);
  const dim3 grid(kPools, fixed ? kPaths / kThreads : 1);  // the fault

  std::mt19937 random(7);
  std::normal_distribution<float> move(0.f, 0.0002f);
  float short_rate = 0.043f;
  for (int update = 0; update < kMoves; ++update) {
    short_rate += move(random);
    const casebook::Step step;
    cudaMemsetAsync(prices, 0, kPools * sizeof(float));
    price_pools<<<grid, kThreads>>>(short_rate, prices);  // the fault
    casebook::check(cudaMemcpy(marks, prices, kPools * sizeof(float), cudaMemcpyDeviceToHost));
  }
  std::printf("the lowest coupon is marked at %.2f, the highest at %.2f\n", marks[0], marks[kPools - 1]);
  return casebook::report(5);
}

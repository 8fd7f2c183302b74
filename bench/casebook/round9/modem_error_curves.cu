// Measures a QPSK modem's bit error rate against noise. Each quality of oscillator has a thread and a stream.
#include <cmath>
#include <cstdint>
#include <thread>

#include "casebook.cuh"

constexpr int kBlocks = 8192, kThreads = 256, kSymbolsEach = 1024, kOscillators = 3, kPoints = 70;
constexpr float kJitter[kOscillators] = {0.02f, 0.1f, 0.25f};

__device__ float uniform(uint32_t& state) {
  state = state * 747796405u + 2891336453u;
  const uint32_t mixed = (state >> 16 ^ state) * 277803737u;
  return 2 - __uint_as_float(0x3f800000u | mixed >> 9);
}

// By symmetry, it is enough to send the symbol (1, 1).
__global__ void transmit(float noise, float jitter, uint32_t seed, unsigned long long* errors) {
  uint32_t state = (blockIdx.x * kThreads + threadIdx.x) * 2654435761u + seed;
  unsigned wrong = 0;
  for (int symbol = 0; symbol < kSymbolsEach; ++symbol) {
    const float radius = noise * sqrtf(-2 * __logf(uniform(state))), angle = 6.2831853f * uniform(state);
    const float slip = jitter * (2 * uniform(state) - 1);
    wrong += (1 - slip + radius * __cosf(angle) < 0) + (1 + slip + radius * __sinf(angle) < 0);
  }
  for (int shift = 16; shift > 0; shift /= 2) wrong += __shfl_down_sync(~0u, wrong, shift);
  if (threadIdx.x % 32 == 0 && wrong) atomicAdd(errors, wrong);
}

void sweep(float jitter, unsigned long long* counters, unsigned long long* curve) {
  cudaStream_t stream;
  casebook::check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  for (int point = 0; point < kPoints; ++point) {
    const casebook::Step step;
    const float decibels = 4 + 0.15f * point;
    transmit<<<kBlocks, kThreads, 0, stream>>>(std::pow(10.0f, -decibels / 20), jitter, point, counters + point);
    cudaMemcpyAsync(curve + point, counters + point, sizeof(*curve), cudaMemcpyDeviceToHost, stream);
    casebook::check(cudaStreamSynchronize(stream));
    if (curve[point] < 100) break;  // too few errors to trust the points beyond
  }
}

int main(int argc, char** argv) {
  casebook::begin(argc, argv);
  auto* counters = casebook::device_array<unsigned long long>(kOscillators * kPoints);
  auto* curves = casebook::pinned_array<unsigned long long>(kOscillators * kPoints);
  std::vector<std::thread> sweeps;
  for (int i = 0; i < kOscillators; ++i) {
    sweeps.emplace_back(sweep, kJitter[i], counters + i * kPoints, curves + i * kPoints);
  }
  for (std::thread& thread : sweeps) thread.join();
  const double bits = 2.0 * kBlocks * kThreads * kSymbolsEach;
  std::printf("the best oscillator loses %.2g of its bits at 10 dB\n", curves[40] / bits);
  return casebook::report(2 * kOscillators);
}

// Fits a buried kimberlite pipe to an airborne gravity survey, by moving its point masses at random.
#include <cmath>
#include <random>

#include "casebook.cuh"

constexpr int kLine = 512, kStations = kLine * 264, kMasses = 2048, kTrials = 250, kThreads = 256;

__global__ void add_misfit(const float4* masses, const float* observed, float* misfit) {
  __shared__ float4 body[kMasses];
  for (int i = threadIdx.x; i < kMasses; i += blockDim.x) body[i] = masses[i];
  __syncthreads();
  float squares = 0;
  for (int station = blockIdx.x * blockDim.x + threadIdx.x; station < kStations; station += gridDim.x * blockDim.x) {
    const float east = station % kLine, north = station / kLine;
    float pull = 0;
    for (int i = 0; i < kMasses; ++i) {
      const float4 mass = body[i];
      const float dx = mass.x - east, dy = mass.y - north, inverse = rsqrtf(dx * dx + dy * dy + mass.z * mass.z);
      pull += mass.w * mass.z * inverse * inverse * inverse;
    }
    squares += (pull - observed[station]) * (pull - observed[station]);
  }
  for (int lanes = 16; lanes > 0; lanes /= 2) squares += __shfl_down_sync(~0u, squares, lanes);
  if (threadIdx.x % 32 == 0) atomicAdd(misfit, squares);
}

int main(int argc, char** argv) {
  const bool fixed = casebook::begin(argc, argv);
  std::vector<float> survey(kStations);
  for (int i = 0; i < kStations; ++i) survey[i] = 1 / (1 + std::hypot(i % kLine - 270, i / kLine - 140) / 30);
  float* observed = casebook::device_array<float>(kStations);
  casebook::check(cudaMemcpy(observed, survey.data(), kStations * sizeof(float), cudaMemcpyHostToDevice));
  float4* proposal = casebook::pinned_array<float4>(kMasses);
  float* score = casebook::pinned_array<float>(1);
  float4* masses = casebook::device_array<float4>(kMasses);
  float* misfit = casebook::device_array<float>(1);

  std::mt19937 random(7);
  std::normal_distribution<float> nudge(0, 2);
  float east = 200, north = 100, best = INFINITY;
  for (int trial = 0; trial < kTrials; ++trial) {
    const casebook::Step step;
    const float x = east + nudge(random), y = north + nudge(random);
    for (int i = 0; i < kMasses; ++i) proposal[i] = make_float4(x + i % 8, y + i / 8 % 8, 20 + i / 64, 0.5f);
    cudaMemcpyAsync(masses, proposal, kMasses * sizeof(float4), cudaMemcpyHostToDevice);
    cudaMemsetAsync(misfit, 0, sizeof(float));
    add_misfit<<<fixed ? kStations / kThreads : 16, kThreads>>>(masses, observed, misfit);  // the fault
    casebook::check(cudaMemcpy(score, misfit, sizeof(float), cudaMemcpyDeviceToHost));
    if (*score < best) {
      best = *score;
      east = x;
      north = y;
    }
  }
  std::fprintf(stderr, "The pipe is near %.0f, %.0f\n", east, north);
  return casebook::report(10);
}

// Reprices a book of Asian options by Monte Carlo under each market scenario.
#include "casebook.cuh"

constexpr int kOptions = 8, kPaths = 4096, kFixings = 8000;

__global__ void price(float strike, float volatility, float* payoffs) {
  const int path = blockIdx.x * blockDim.x + threadIdx.x;
  unsigned seed = 2654435761u * (path + 1);
  float spot = 100, sum = 0;
  for (int fixing = 0; fixing < kFixings; ++fixing) {
    seed = 1664525u * seed + 1013904223u;
    spot *= __expf(volatility * (seed * 0x1p-32f - 0.5f));
    sum += spot;
  }
  payoffs[path] = fmaxf(sum / kFixings - strike, 0.f);
}

int main(int argc, char** argv) {
  const bool fixed = casebook::begin(argc, argv);
  float* payoffs = casebook::device_array<float>(kOptions * kPaths);
  float* results = casebook::pinned_array<float>(kOptions * kPaths);
  std::vector<cudaStream_t> streams(fixed ? kOptions : 1);
  for (auto& stream : streams) cudaStreamCreate(&stream);

  for (int scenario = 0; scenario < 300; ++scenario) {
    const casebook::Step step;
    const float volatility = 0.005f + 1e-5f * scenario;
    for (int option = 0; option < kOptions; ++option) {
      cudaStream_t stream = streams[option % streams.size()];
      price<<<kPaths / 256, 256, 0, stream>>>(90.f + 3 * option, volatility, payoffs + option * kPaths);  // the fault
    }
    cudaMemcpy(results, payoffs, sizeof(float) * kOptions * kPaths, cudaMemcpyDeviceToHost);
  }
  return casebook::report(5);
}

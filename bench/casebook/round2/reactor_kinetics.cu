// Integrates a chain of reactions in every cell of a reactor, one species after another.
#include <nvtx3/nvToolsExt.h>

#include "casebook.cuh"

constexpr int kCells = 40 * 1024, kSpecies = 20, kSteps = 650, kWarmUp = 20;

__global__ void rate(const float* amount, float* flux, float constant) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  flux[i] = constant * amount[i] / (1.f + amount[i]);
}

__global__ void transfer(float* from, float* to, const float* flux, float dt) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  from[i] -= dt * flux[i];
  to[i] += dt * flux[i];
}

void advance(float* amounts, float* flux, cudaStream_t stream) {
  for (int species = 0; species < kSpecies; ++species) {
    float* from = amounts + species * kCells;
    rate<<<kCells / 256, 256, 0, stream>>>(from, flux, 0.1f * species);            // the fault
    transfer<<<kCells / 256, 256, 0, stream>>>(from, from + kCells, flux, 1e-3f);  // the fault
  }
}

int main(int argc, char** argv) {
  const bool fixed = casebook::begin(argc, argv);
  float* amounts = casebook::device_array<float>((kSpecies + 1) * kCells);
  float* flux = casebook::device_array<float>(kCells);
  cudaStream_t stream;
  cudaStreamCreate(&stream);
  cudaGraphExec_t whole_step = nullptr;
  if (fixed) {
    cudaGraph_t graph;
    cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
    advance(amounts, flux, stream);
    cudaStreamEndCapture(stream, &graph);
    cudaGraphInstantiate(&whole_step, graph);
  }

  for (int step = 0; step < kSteps; ++step) {
    if (step == kWarmUp) casebook::start_clock();
    nvtxRangePushA("time step");
    if (fixed) {
      cudaGraphLaunch(whole_step, stream);
    } else {
      advance(amounts, flux, stream);
    }
    nvtxRangePop();
  }
  return casebook::report_mean(kSteps - kWarmUp);
}

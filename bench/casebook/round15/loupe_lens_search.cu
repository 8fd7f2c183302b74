// Tunes the curvatures of a surgical loupe, keeping each change that makes the focused spot smaller.
#include <random>

#include "casebook.cuh"

constexpr int kSurfaces = 12, kBlocks = 16384, kThreads = 256, kRaysEach = 24, kTrials = 220;

struct Design {
  float curvature[kSurfaces];
};

__global__ void spot_size(Design design, float* blur) {
  const int thread = blockIdx.x * blockDim.x + threadIdx.x;
  float sum = 0;
  for (int ray = 0; ray < kRaysEach; ++ray) {
    const float glass = 1.51f + 0.0008f * ray;  // each ray has its own wavelength
    float height = 6 * sqrtf((thread + 0.5f) / (kBlocks * kThreads)), angle = 0;
#pragma unroll
    for (int surface = 0; surface < kSurfaces; ++surface) {
      const float normal = height * design.curvature[surface], ratio = surface % 2 ? glass : 1 / glass;
      angle = asinf(fminf(fmaxf(ratio * __sinf(angle + normal), -1), 1)) - normal;
      height += __tanf(angle) * (surface + 1 < kSurfaces ? 2.5f : 45);
    }
    sum += height * height;
  }
  for (int lanes = 16; lanes > 0; lanes /= 2) sum += __shfl_down_sync(~0u, sum, lanes);
  if (threadIdx.x % 32 == 0) atomicAdd(blur + blockIdx.x % 256, sum);
}

int main(int argc, char** argv) {
  casebook::begin(argc, argv);
  float* blur = casebook::device_array<float>(256);
  float* parts = casebook::pinned_array<float>(256);
  Design best;
  for (int surface = 0; surface < kSurfaces; ++surface) best.curvature[surface] = surface % 2 ? -0.003f : 0.003f;
  std::mt19937 random(15);
  std::normal_distribution<float> nudge(0, 2e-4f);
  double least = 1e30;
  for (int trial = 0; trial < kTrials; ++trial) {
    const casebook::Step step;
    Design design = best;
    design.curvature[trial % kSurfaces] += nudge(random);
    casebook::check(cudaMemsetAsync(blur, 0, 256 * sizeof(float)));
    spot_size<<<kBlocks, kThreads>>>(design, blur);
    casebook::check(cudaMemcpy(parts, blur, 256 * sizeof(float), cudaMemcpyDeviceToHost));
    double total = 0;
    for (int part = 0; part < 256; ++part) total += parts[part];
    if (total >= least) continue;
    least = total;
    best = design;
  }
  std::fprintf(stderr, "Mean square spot radius %.5f\n", least / kBlocks / kThreads / kRaysEach);
  return casebook::report(5);
}

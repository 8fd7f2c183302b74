// Sounds every key of a modelled piano for many strike points and felts, to find the least harsh attack.
#include <algorithm>

#include "casebook.cuh"

constexpr int kKeys = 88, kStrikePoints = 768, kStrings = kKeys * kStrikePoints, kPartials = 40, kSamples = 2048;
constexpr int kFelts = 70, kThreads = 256;
constexpr float kRate = 96000, kDecay = 0.9998f;

template <int kBlocksPerSm>
__global__ void __launch_bounds__(kThreads, kBlocksPerSm) strike(float softness, float* crest) {  // the fault
  const int string = blockIdx.x * kThreads + threadIdx.x;
  const float pitch = 27.5f * exp2f(string / kStrikePoints / 12.f);
  const float point = 0.08f + 0.08f * (string % kStrikePoints) / kStrikePoints;
  float feedback[kPartials], last[kPartials], earlier[kPartials];
#pragma unroll
  for (int p = 0; p < kPartials; ++p) {
    const float n = p + 1, turn = 2 * pitch * n * sqrtf(1 + 4e-4f * n * n) / kRate;
    feedback[p] = 2 * kDecay * cospif(turn);
    last[p] = turn < 1 ? sinpif(turn) * sinpif(n * point) * __expf(-softness * n) / n : 0;
    earlier[p] = 0;
  }
  float peak = 0, energy = 0;
  for (int sample = 0; sample < kSamples; ++sample) {
    float sound = 0;
#pragma unroll
    for (int p = 0; p < kPartials; ++p) {
      const float swing = feedback[p] * last[p] - kDecay * kDecay * earlier[p];
      earlier[p] = last[p];
      last[p] = swing;
      sound += swing;
    }
    peak = fmaxf(peak, fabsf(sound));
    energy += sound * sound;
  }
  crest[string] = peak * rsqrtf(energy / kSamples);
}

int main(int argc, char** argv) {
  const bool fixed = casebook::begin(argc, argv);
  float* crest = casebook::device_array<float>(kStrings);
  float* middle_c = casebook::pinned_array<float>(kStrikePoints);
  const auto kernel = fixed ? strike<1> : strike<4>;  // the fault

  float least = 1e9f;
  for (int felt = 0; felt < kFelts; ++felt) {
    const casebook::Step step;
    kernel<<<kStrings / kThreads, kThreads>>>(0.02f + 0.002f * felt, crest);  // the fault
    casebook::check(
        cudaMemcpy(middle_c, crest + 39 * kStrikePoints, kStrikePoints * sizeof(float), cudaMemcpyDeviceToHost));
    least = std::min(least, *std::min_element(middle_c, middle_c + kStrikePoints));
  }
  std::printf("middle C has a crest factor of %.2f at best\n", least);
  return casebook::report(2);
}

// Chooses how to turn and shift the log on each of a sawmill's lines, so that its cant has the least wane.
#include <cmath>

#include "casebook.cuh"

constexpr int kLines = 6, kRays = 64, kPoints = 256 * kRays, kTurns = 256, kShifts = 16, kRounds = 300;

// The low bits of the result say which placement won.
__global__ void search_placements(const float2* surface, float half_width, unsigned* best) {
  float sine, cosine;
  sincospif(0.5f * threadIdx.x / kTurns, &sine, &cosine);
  const float shift = 2.0f * blockIdx.x - kShifts;
  float wane = 0;
  for (int i = 0; i < kPoints; ++i) {
    const float2 point = surface[i];
    const float across = fabsf(cosine * point.x - sine * point.y + shift);
    const float up = fabsf(sine * point.x + cosine * point.y);
    wane += fmaxf(0.0f, half_width - fmaxf(across, up));
  }
  const unsigned score = 1e6f / (1.0f + wane / kPoints);
  atomicMax(best, score << 12 | (blockIdx.x * kTurns + threadIdx.x));
}

int main(int argc, char** argv) {
  const bool fixed = casebook::begin(argc, argv);
  float2* scans = casebook::pinned_array<float2>(kLines * kPoints);
  for (int i = 0; i < kLines * kPoints; ++i) {
    const float angle = 6.2831853f * (i % kRays) / kRays, radius = 170 + 12 * std::sin(2 * angle + 1e-4f * i);
    scans[i] = make_float2(radius * std::cos(angle), radius * std::sin(angle));
  }
  float2* surfaces = casebook::device_array<float2>(kLines * kPoints);
  unsigned* best = casebook::device_array<unsigned>(kLines);
  unsigned* orders = casebook::pinned_array<unsigned>(kLines);
  cudaStream_t streams[kLines];
  for (cudaStream_t& stream : streams) casebook::check(cudaStreamCreate(&stream));

  for (int round = 0; round < kRounds; ++round) {
    const casebook::Step step;
    casebook::check(cudaMemcpy(surfaces, scans, kLines * kPoints * sizeof(float2), cudaMemcpyHostToDevice));
    for (int line = 0; line < kLines; ++line) {
      if (fixed) {
        casebook::check(cudaMemsetAsync(best + line, 0, sizeof(unsigned), streams[line]));
      } else {
        casebook::check(cudaMemset(best + line, 0, sizeof(unsigned)));  // the fault
      }
      search_placements<<<kShifts, kTurns, 0, streams[line]>>>(surfaces + line * kPoints, 120 + round % 9, best + line);
    }
    for (cudaStream_t stream : streams) casebook::check(cudaStreamSynchronize(stream));
    casebook::check(cudaMemcpy(orders, best, kLines * sizeof(unsigned), cudaMemcpyDeviceToHost));
  }
  std::fprintf(stderr, "Line 1: turn the log by %.1f degrees\n", orders[0] % kTurns * 90.0 / kTurns);
  return casebook::report(10);
}

// Fits a pulse to every heartbeat in the Holter recordings of horses, with a thread for each recorder.
#include <nvtx3/nvToolsExt.h>

#include <cmath>
#include <thread>

#include "casebook.cuh"

constexpr int kRecorders = 4, kBeats = 2048, kSamples = 32, kSegments = 200, kValues = kBeats * kSamples;

__global__ void fit_pulses(const float* samples, float2* pulses) {
  const int beat = blockIdx.x * blockDim.x + threadIdx.x;
  float trace[kSamples];
  for (int i = 0; i < kSamples; ++i) trace[i] = samples[i * kBeats + beat];
  float height = 0.5f, centre = 15;
  for (int round = 0; round < 2500; ++round) {
    float raise = 0, shift = 0;
#pragma unroll
    for (int i = 0; i < kSamples; ++i) {
      const float offset = i - centre, shape = __expf(-0.05f * offset * offset);
      const float pull = (trace[i] - height * shape) * shape;
      raise += pull;
      shift += pull * offset;
    }
    height += 0.002f * raise;
    centre += 0.002f * shift;
  }
  pulses[beat] = make_float2(height, centre);
}

int main(int argc, char** argv) {
  const bool fixed = casebook::begin(argc, argv);
  float* recordings = casebook::pinned_array<float>(kRecorders * kValues);
  for (int i = 0; i < kRecorders * kValues; ++i) {
    const float offset = i % kValues / kBeats - 14 - i % 5;
    recordings[i] = std::exp(-0.05f * offset * offset);
  }
  float* uploads = casebook::device_array<float>(kRecorders * kValues);
  float2* pulses = casebook::pinned_array<float2>(kRecorders * kBeats);  // written once, so it needs no copy

  const auto follow = [&](int recorder) {
    cudaStream_t stream;
    casebook::check(cudaStreamCreate(&stream));
    float* samples = uploads + recorder * kValues;
    float2* fits = pulses + recorder * kBeats;
    long late = 0;
    for (int segment = 0; segment < kSegments; ++segment) {
      const casebook::Step step;
      nvtxRangePushA("segment");
      cudaMemcpyAsync(samples, recordings + recorder * kValues, kValues * sizeof(float), cudaMemcpyDefault, stream);
      if (fixed) {
        fit_pulses<<<kBeats / 128, 128, 0, stream>>>(samples, fits);
        casebook::check(cudaStreamSynchronize(stream));
      } else {
        fit_pulses<<<kBeats / 128, 128>>>(samples, fits);  // the fault
        casebook::check(cudaStreamSynchronize(nullptr));   // the fault
      }
      for (int beat = 0; beat < kBeats; ++beat) late += fits[beat].y > 17.5f;
      nvtxRangePop();
    }
    std::fprintf(stderr, "Recorder %d: %ld late beats\n", recorder, late);
  };
  std::vector<std::thread> threads;
  for (int recorder = 0; recorder < kRecorders; ++recorder) threads.emplace_back(follow, recorder);
  for (std::thread& thread : threads) thread.join();
  return casebook::report(8 * kRecorders);
}

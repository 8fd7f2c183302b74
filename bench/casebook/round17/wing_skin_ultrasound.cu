// Searches ultrasonic sweeps of a composite wing skin for the echoes of delamination.
#include <cmath>

#include "casebook.cuh"

constexpr int kSamples = 1 << 23, kTaps = 448, kPerSpot = 2048, kArchived = 4, kSweeps = 600, kWarmUp = 10;
constexpr int kStored = kSamples + kTaps, kSpots = kSamples / kPerSpot;

__constant__ float chirp[kTaps];

// Floats that are not negative compare as their bits do.
__global__ void strongest_echoes(const float* sweep, unsigned* peaks) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  float echo = 0;
#pragma unroll 32
  for (int tap = 0; tap < kTaps; ++tap) echo += chirp[tap] * sweep[i + tap];
  const unsigned peak = __reduce_max_sync(~0u, __float_as_uint(fabsf(echo)));
  if (threadIdx.x % 32 == 0) atomicMax(peaks + i / kPerSpot, peak);
}

struct Staging {
  float* samples;
  cudaEvent_t filled, consumed;
};

int main(int argc, char** argv) {
  const bool fixed = casebook::begin(argc, argv);
  float pulse[kTaps];
  for (int tap = 0; tap < kTaps; ++tap) pulse[tap] = std::sin(0.2f * tap + 0.001f * tap * tap);
  casebook::check(cudaMemcpyToSymbol(chirp, pulse, sizeof pulse));
  float* archive = casebook::pinned_array<float>(kArchived * kStored);
  for (int i = 0; i < kArchived * kStored; ++i) archive[i] = (i * 2654435761u >> 20) / 2048.0f - 1;
  unsigned* peaks = casebook::device_array<unsigned>(kSweeps * kSpots);

  std::vector<Staging> buffers(fixed ? 2 : 1);  // the fault
  for (Staging& buffer : buffers) {
    buffer.samples = casebook::device_array<float>(kStored);
    casebook::check(cudaEventCreateWithFlags(&buffer.filled, cudaEventDisableTiming));
    casebook::check(cudaEventCreateWithFlags(&buffer.consumed, cudaEventDisableTiming));
  }
  cudaStream_t uploads, compute;
  casebook::check(cudaStreamCreateWithFlags(&uploads, cudaStreamNonBlocking));
  casebook::check(cudaStreamCreateWithFlags(&compute, cudaStreamNonBlocking));

  for (int sweep = 0; sweep < kSweeps; ++sweep) {
    if (sweep == kWarmUp) casebook::start_clock();
    const Staging& buffer = buffers[sweep % buffers.size()];
    const float* source = archive + sweep % kArchived * kStored;
    const size_t bytes = kStored * sizeof(float);
    casebook::check(cudaStreamWaitEvent(uploads, buffer.consumed));                                    // the fault
    casebook::check(cudaMemcpyAsync(buffer.samples, source, bytes, cudaMemcpyHostToDevice, uploads));  // the fault
    casebook::check(cudaEventRecord(buffer.filled, uploads));
    casebook::check(cudaStreamWaitEvent(compute, buffer.filled));
    strongest_echoes<<<kSamples / 256, 256, 0, compute>>>(buffer.samples, peaks + sweep * kSpots);
    casebook::check(cudaEventRecord(buffer.consumed, compute));
  }
  return casebook::report_mean(kSweeps - kWarmUp);
}

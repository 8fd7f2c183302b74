// Searches a ground station's downlink for the marker that starts a frame, as the digitiser fills its ring of buffers.
#include <algorithm>
#include <cstdint>
#include <random>
#include <thread>

#include "casebook.cuh"

constexpr int kSlots = 6, kSymbols = 8 << 20, kBuffers = 220, kMarkerBits = 32, kThreshold = 2100;
constexpr uint32_t kMarker = 0x1ACFFC1D;
constexpr auto kPeriod = std::chrono::milliseconds(7);

// A thread correlates the marker with the soft symbols at one offset.
__global__ void count_markers(const int8_t* symbols, int* found) {
  const int offset = blockIdx.x * blockDim.x + threadIdx.x;
  if (offset + kMarkerBits > kSymbols) return;
  int agreement = 0;
  for (int bit = 0; bit < kMarkerBits; ++bit) {
    agreement += (kMarker << bit) >> 31 ? symbols[offset + bit] : -symbols[offset + bit];
  }
  if (agreement > kThreshold) atomicAdd(found, 1);
}

int main(int argc, char** argv) {
  constexpr size_t kRingBytes = size_t{kSlots} * kSymbols;
  auto* ring = static_cast<int8_t*>(std::aligned_alloc(4096, kRingBytes));
  std::generate_n(ring, kRingBytes, [noise = std::minstd_rand(3)]() mutable { return int8_t(noise() >> 8); });

  const bool fixed = casebook::begin(argc, argv);
  int8_t* symbols = casebook::device_array<int8_t>(kSymbols);
  int* found = casebook::device_array<int>(1);
  int* frames = casebook::pinned_array<int>(1);
  cudaStream_t stream;
  casebook::check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  if (fixed) casebook::check(cudaHostRegister(ring, kRingBytes, cudaHostRegisterDefault));

  const auto acquired = casebook::Clock::now();
  for (int buffer = 0; buffer < kBuffers; ++buffer) {
    std::this_thread::sleep_until(acquired + buffer * kPeriod);
    int8_t* slot = ring + buffer % kSlots * kSymbols;

    const casebook::Step step;
    if (!fixed) casebook::check(cudaHostRegister(slot, kSymbols, cudaHostRegisterDefault));  // the fault
    cudaMemcpyAsync(symbols, slot, kSymbols, cudaMemcpyHostToDevice, stream);
    count_markers<<<kSymbols / 256, 256, 0, stream>>>(symbols, found);
    cudaMemcpyAsync(frames, found, sizeof(int), cudaMemcpyDeviceToHost, stream);
    casebook::check(cudaStreamSynchronize(stream));
    if (!fixed) casebook::check(cudaHostUnregister(slot));  // the fault
  }
  std::printf("%d candidate frames in the pass\n", *frames);
  return casebook::report(kSlots);
}

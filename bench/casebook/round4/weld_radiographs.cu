// Turns stacks of X-ray counts from a weld scanner into attenuation, for an inspection program on the host.
#include <thrust/copy.h>
#include <thrust/device_vector.h>
#include <thrust/transform.h>

#include <cstdint>
#include <nvtx3/nvtx3.hpp>

#include "casebook.cuh"

constexpr size_t kPixels = size_t{6} * 2048 * 2048;

struct Attenuation {
  __host__ __device__ float operator()(uint16_t counts, float open_beam) const {
    return -logf(fmaxf(counts - 100.f, 1.f) / open_beam);
  }
};

template <typename T>
T* host_buffer(bool pinned) {
  return pinned ? casebook::pinned_array<T>(kPixels) : new T[kPixels]();  // the fault
}

int main(int argc, char** argv) {
  const bool fixed = casebook::begin(argc, argv);
  uint16_t* stack = host_buffer<uint16_t>(fixed);
  float* result = host_buffer<float>(fixed);
  for (size_t i = 0; i < kPixels; ++i) stack[i] = static_cast<uint16_t>(2000 + i % 30000);
  const thrust::device_vector<float> open_beam(kPixels, 60000.f);
  thrust::device_vector<uint16_t> counts(kPixels);
  thrust::device_vector<float> attenuation(kPixels);

  int rejected = 0;
  for (int weld = 0; weld < 60; ++weld) {
    const casebook::Step step;
    const nvtx3::scoped_range range("weld");
    thrust::copy(stack, stack + kPixels, counts.begin());  // the fault
    thrust::transform(counts.begin(), counts.end(), open_beam.begin(), attenuation.begin(), Attenuation());
    thrust::copy(attenuation.begin(), attenuation.end(), result);  // the fault
    rejected += result[kPixels / 2 + weld] < 0.5f;
  }
  std::printf("%d rejected\n", rejected);
  return casebook::report(4);
}

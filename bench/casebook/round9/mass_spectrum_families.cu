// Names the chemical family of what leaves a gas chromatograph, by matching each mass spectrum against a library.
#include <thrust/device_vector.h>
#include <thrust/host_vector.h>

#include <algorithm>
#include <random>
#include <thread>

#include "casebook.cuh"

constexpr int kMasses = 384, kFamilies = 36, kCompounds = kFamilies * 1600, kScans = 80;

// A warp scores one compound. Scores are never negative, so their bits sort as integers do.
__global__ void score(const float* library, const float* scan, float* family_best) {
  const int compound = blockIdx.x * 8 + threadIdx.x / 32, lane = threadIdx.x % 32;
  float overlap = 0;
  for (int mass = lane; mass < kMasses; mass += 32) overlap += library[compound * kMasses + mass] * scan[mass];
  for (int shift = 16; shift > 0; shift /= 2) overlap += __shfl_down_sync(~0u, overlap, shift);
  if (lane == 0) atomicMax(reinterpret_cast<int*>(family_best) + compound % kFamilies, __float_as_int(overlap));
}

template <typename Scores>
int likeliest(const Scores& scores) {
  return std::max_element(scores.begin(), scores.end()) - scores.begin();  // the fault
}

int main(int argc, char** argv) {
  std::minstd_rand random(11);
  const auto intensity = [&] { return random() % 12 == 0 ? random() % 1000 * 1e-3f : 0.0f; };
  std::vector<float> reference(kCompounds * kMasses);
  std::generate(reference.begin(), reference.end(), intensity);

  const bool fixed = casebook::begin(argc, argv);
  const thrust::device_vector<float> library(reference.begin(), reference.end());
  thrust::device_vector<float> scan(kMasses), family_best(kFamilies);
  thrust::host_vector<float> on_host(kFamilies);
  float* detector = casebook::pinned_array<float>(kMasses);
  std::vector<int> sightings(kFamilies);

  const auto injected = casebook::Clock::now();
  for (int number = 0; number < kScans; ++number) {
    std::this_thread::sleep_until(injected + number * std::chrono::milliseconds(15));
    std::generate_n(detector, kMasses, intensity);

    const casebook::Step step;
    cudaMemcpyAsync(scan.data().get(), detector, kMasses * sizeof(float), cudaMemcpyHostToDevice);
    cudaMemsetAsync(family_best.data().get(), 0, kFamilies * sizeof(float));
    score<<<kCompounds / 8, 256>>>(library.data().get(), scan.data().get(), family_best.data().get());
    if (fixed) thrust::copy(family_best.begin(), family_best.end(), on_host.begin());
    ++sightings[fixed ? likeliest(on_host) : likeliest(family_best)];  // the fault
  }
  std::printf("family %d was seen most\n", likeliest(sightings));
  return casebook::report(4);
}

// Shades the relief of each sheet of a walkers' atlas, and hands the sheet to the page layout.
#include <nvtx3/nvToolsExt.h>
#include <thrust/device_vector.h>
#include <thrust/execution_policy.h>
#include <thrust/tabulate.h>
#include <thrust/universal_vector.h>

#include <algorithm>

#include "casebook.cuh"

constexpr int kCountry = 4096, kSide = 2048, kPixels = kSide * kSide, kSheets = 90;

struct Terrain {
  __host__ __device__ float operator()(int i) const {
    const float x = i % kCountry, y = i / kCountry;
    return 60 * sinf(0.011f * x) * cosf(0.007f * y) + 9 * sinf(0.05f * (x + 2 * y));
  }
};

struct Shade {
  const float* corner;
  __host__ __device__ float operator()(int i) const {
    const float* here = corner + i / kSide * kCountry + i % kSide;
    const float east = here[1] - *here, south = here[kCountry] - *here;
    float horizon = 0;
    for (int far = 1; far <= 48; ++far) horizon = fmaxf(horizon, (here[far * (kCountry + 1)] - *here) / far);
    return fmaxf(0.0f, 0.7f - 0.5f * (east + south)) / sqrtf(1 + east * east + south * south) / (1 + horizon);
  }
};

int main(int argc, char** argv) {
  const bool fixed = casebook::begin(argc, argv);
  thrust::device_vector<float> heights(kCountry * kCountry);
  thrust::tabulate(heights.begin(), heights.end(), Terrain{});
  thrust::universal_vector<float> relief(kPixels);  // the fault
  float* pixels = thrust::raw_pointer_cast(relief.data());
  std::vector<float> page(kPixels);
  const cudaMemLocation gpu{cudaMemLocationTypeDevice, 0}, host{cudaMemLocationTypeHost, 0};

  double ink = 0;
  for (int sheet = 0; sheet < kSheets; ++sheet) {
    const casebook::Step step;
    nvtxRangePushA("sheet");
    const Shade shade{thrust::raw_pointer_cast(heights.data()) + sheet / 10 * 200 * kCountry + sheet % 10 * 200};
    if (fixed) casebook::check(cudaMemPrefetchAsync(pixels, kPixels * sizeof(float), gpu, 0));
    thrust::tabulate(thrust::device, pixels, pixels + kPixels, shade);  // the fault
    if (fixed) {
      casebook::check(cudaMemPrefetchAsync(pixels, kPixels * sizeof(float), host, 0));
      casebook::check(cudaStreamSynchronize(nullptr));
    }
    std::copy_n(pixels, kPixels, page.begin());  // the fault
    for (int row = 0; row < kSide; ++row) ink += 1 - page[row * (kSide + 1)];
    nvtxRangePop();
  }
  std::fprintf(stderr, "Mean ink cover: %.2f\n", ink / kSheets / kSide);
  return casebook::report(4);
}

// Rebuilds an archive of hourly rain maps from gauge readings, and looks up the rain at each sewer overflow.
#include <algorithm>
#include <cmath>
#include <memory>

#include "casebook.cuh"

constexpr int kWidth = 3072, kHeight = 2048, kGauges = 384, kOverflows = 200, kHours = 120;
constexpr size_t kCells = size_t{kWidth} * kHeight;

// A gauge is its column, its row and its reading.
__global__ void interpolate(const float3* __restrict__ gauges, float* rain) {
  const int column = blockIdx.x * blockDim.x + threadIdx.x, row = blockIdx.y;
  float total = 0.f, weights = 0.f;
  for (int g = 0; g < kGauges; ++g) {
    const float dx = gauges[g].x - column, dy = gauges[g].y - row;
    const float weight = __fdividef(1.f, dx * dx + dy * dy + 1.f);
    total += weight * gauges[g].z;
    weights += weight;
  }
  rain[row * kWidth + column] = total / weights;
}

class RainMap {
 public:
  RainMap() { casebook::check(cudaMallocHost(&cells_, kCells * sizeof(float))); }  // the fault
  ~RainMap() { cudaFreeHost(cells_); }                                             // the fault
  RainMap(const RainMap&) = delete;
  RainMap& operator=(const RainMap&) = delete;

  void download(const float* rain) {
    casebook::check(cudaMemcpy(cells_, rain, kCells * sizeof(float), cudaMemcpyDeviceToHost));
  }
  float at(int column, int row) const { return cells_[row * kWidth + column]; }

 private:
  float* cells_ = nullptr;
};

int main(int argc, char** argv) {
  const bool fixed = casebook::begin(argc, argv);
  float3* readings = casebook::pinned_array<float3>(kGauges);
  float3* gauges = casebook::device_array<float3>(kGauges);
  float* rain = casebook::device_array<float>(kCells);
  std::unique_ptr<RainMap> latest;

  int spills = 0;
  for (int hour = 0; hour < kHours; ++hour) {
    const casebook::Step step;
    for (int g = 0; g < kGauges; ++g) {
      const float depth = std::max(0.f, 12.f * std::sin(0.2f * hour + 0.01f * g));
      readings[g] = make_float3(g * 811 % kWidth, g * 347 % kHeight, depth);
    }
    if (!fixed || !latest) latest = std::make_unique<RainMap>();  // the fault
    cudaMemcpyAsync(gauges, readings, kGauges * sizeof(float3), cudaMemcpyHostToDevice);
    interpolate<<<dim3(kWidth / 256, kHeight), 256>>>(gauges, rain);
    latest->download(rain);
    for (int site = 0; site < kOverflows; ++site) spills += latest->at(site * 15, site * 10) > 8.f;
  }
  std::printf("%d spills\n", spills);
  return casebook::report(4);
}

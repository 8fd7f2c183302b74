// Redraws a road's mass haul diagram, the running balance of cut and fill, while a designer drags the grade line.
#include <thrust/device_vector.h>
#include <thrust/execution_policy.h>
#include <thrust/iterator/counting_iterator.h>
#include <thrust/iterator/discard_iterator.h>
#include <thrust/iterator/transform_iterator.h>
#include <thrust/reduce.h>
#include <thrust/tabulate.h>

#include <numeric>
#include <thread>

#include "casebook.cuh"

constexpr int kStations = 32, kAcross = 256, kPerStation = 256 * kAcross, kPoints = kStations * kPerStation,
              kDrags = 48;
constexpr float kSpacing = 0.1f, kShrinkage = 1.15f;

struct Survey {
  __host__ __device__ float operator()(int point) const {
    return 50 + 4 * sinf(point / kAcross * 1e-3f) + 0.004f * (point % kAcross);
  }
};

struct Surplus {
  const float* ground;
  float grade;
  __host__ __device__ float operator()(int point) const {
    const float depth = ground[point] - (49 + grade * kSpacing * (point / kAcross));
    return kSpacing * kSpacing * (depth > 0 ? depth : kShrinkage * depth);
  }
};

struct StationOf {
  __host__ __device__ int operator()(int point) const { return point / kPerStation; }
};

int main(int argc, char** argv) {
  const bool fixed = casebook::begin(argc, argv);
  thrust::device_vector<float> ground(kPoints), by_station(kStations);
  thrust::tabulate(ground.begin(), ground.end(), Survey{});
  const thrust::counting_iterator<int> points(0);
  std::vector<float> haul(kStations);

  for (int drag = 0; drag < kDrags; ++drag) {
    std::this_thread::sleep_for(std::chrono::milliseconds(15 + drag * 7 % 16));  // until the mouse moves
    const casebook::Step step;
    const auto surplus = thrust::make_transform_iterator(points, Surplus{ground.data().get(), 1e-4f * drag});
    if (fixed) {
      const auto stations = thrust::make_transform_iterator(points, StationOf{});
      thrust::reduce_by_key(thrust::device, stations, stations + kPoints, surplus, thrust::make_discard_iterator(),
                            by_station.begin());
      thrust::copy(by_station.begin(), by_station.end(), haul.begin());
    } else {
      for (int station = 0; station < kStations; ++station) {
        const auto first = surplus + station * kPerStation;
        haul[station] = thrust::reduce(thrust::device, first, first + kPerStation, 0.f);  // the fault
      }
    }
    std::partial_sum(haul.begin(), haul.end(), haul.begin());
  }
  std::printf("%.0f cubic metres are left over\n", haul.back());
  return casebook::report(3);
}

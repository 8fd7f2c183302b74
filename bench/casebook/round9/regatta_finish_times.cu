// Predicts each yacht's time around a regatta's course, over many possible winds, for every update of the forecast.
#include <numeric>

#include "casebook.cuh"

constexpr int kYachts = 32, kLegs = 6, kWinds = 512, kStretches = 8000, kForecasts = 130;

// A thread sails one leg in one wind. The wind that it meets depends on when it gets there.
__global__ void sail_leg(float* elapsed, int leg, float hull_speed, float forecast_bearing) {
  const int wind = blockIdx.x * blockDim.x + threadIdx.x;
  float seconds = leg == 0 ? 0 : elapsed[wind];
  for (int stretch = 0; stretch < kStretches; ++stretch) {
    const float angle = forecast_bearing - 1.05f * leg + 0.3f * __sinf(0.004f * seconds + wind);
    seconds += __fdividef(0.25f, hull_speed * (0.7f - 0.25f * __cosf(2 * angle)));
  }
  elapsed[wind] = seconds;
}

int main(int argc, char** argv) {
  const bool fixed = casebook::begin(argc, argv);
  float* elapsed = casebook::device_array<float>(kYachts * kWinds);
  float* finishes = casebook::pinned_array<float>(kYachts * kWinds);
  cudaStream_t streams[kYachts];
  for (cudaStream_t& stream : streams) casebook::check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));

  double mean_finish = 0;
  for (int forecast = 0; forecast < kForecasts; ++forecast) {
    const casebook::Step step;
    const auto sail = [&](int yacht, int leg) {
      float* own = elapsed + yacht * kWinds;
      sail_leg<<<kWinds / 128, 128, 0, streams[yacht]>>>(own, leg, 4 + 0.05f * yacht, 0.01f * forecast);  // the fault
    };
    if (fixed) {
      for (int leg = 0; leg < kLegs; ++leg) {
        for (int yacht = 0; yacht < kYachts; ++yacht) sail(yacht, leg);
      }
    } else {
      for (int yacht = 0; yacht < kYachts; ++yacht) {
        for (int leg = 0; leg < kLegs; ++leg) sail(yacht, leg);  // the fault
      }
    }
    casebook::check(cudaDeviceSynchronize());
    casebook::check(cudaMemcpy(finishes, elapsed, kYachts * kWinds * sizeof(float), cudaMemcpyDeviceToHost));
    mean_finish = std::accumulate(finishes, finishes + kYachts * kWinds, 0.0) / (kYachts * kWinds);
  }
  std::printf("the fleet finishes in %.0f s on average\n", mean_finish);
  return casebook::report(4);
}

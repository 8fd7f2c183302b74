// Works out the running times of a fleet under each plan of temporary speed restrictions on a line.
#include <thrust/device_vector.h>
#include <thrust/host_vector.h>
#include <thrust/tabulate.h>

#include "casebook.cuh"

constexpr int kSections = 96, kStrides = 12, kRuns = 1 << 18, kPlans = 72;

struct RunningTime {
  const float* limits;
  __device__ float operator()(int run) const {
    const float pull = 0.3f + 1e-3f * (run % 512), drag = 1e-4f + 2e-7f * (run / 512), stride_m = 50;
    float speed = 1, seconds = 0;
    for (int section = 0; section < kSections; ++section) {
      const float limit = limits[section];
      for (int stride = 0; stride < kStrides; ++stride) {
        const float squared = speed * speed + 2 * stride_m * (pull - drag * speed * speed);
        speed = fminf(limit, squared * rsqrtf(squared));
        seconds += __fdividef(stride_m, speed);
      }
    }
    return seconds;
  }
};

float limit_under(int plan, int section) {
  const bool has_works = (section * 7 + plan * 13) % 19 == 0;
  return has_works ? 9.0f : 35.0f + 5 * (section % 4);
}

int main(int argc, char** argv) {
  const bool fixed = casebook::begin(argc, argv);
  thrust::device_vector<float> limits(kSections), seconds(kRuns);
  thrust::host_vector<float> drafted(kSections);
  float best = 1e9f;
  for (int plan = 0; plan < kPlans; ++plan) {
    const casebook::Step step;
    if (fixed) {
      for (int section = 0; section < kSections; ++section) drafted[section] = limit_under(plan, section);
      limits = drafted;
    } else {
      for (int section = 0; section < kSections; ++section) limits[section] = limit_under(plan, section);  // the fault
    }
    thrust::tabulate(seconds.begin(), seconds.end(), RunningTime{thrust::raw_pointer_cast(limits.data())});
    const float typical = seconds[kRuns / 2 + 256];
    if (typical < best) best = typical;
  }
  std::fprintf(stderr, "The best plan takes %.0f s\n", best);
  return casebook::report(4);
}

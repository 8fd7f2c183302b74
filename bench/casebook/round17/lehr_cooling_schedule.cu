// Cools a sheet of float glass through the annealing lehr, and follows the stress that is left in it.
#include <utility>

#include "casebook.cuh"

constexpr int kLength = 2048, kWidth = 768, kZones = 130, kTicks = 20;

__global__ void conduct(const float* now, float* next, float air) {
  const int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y, i = y * kLength + x;
  const float along = (x > 0 ? now[i - 1] : air) + (x < kLength - 1 ? now[i + 1] : air);
  const float across = (y > 0 ? now[i - kLength] : air) + (y < kWidth - 1 ? now[i + kLength] : air);
  next[i] = now[i] + 0.2f * (along + across - 4 * now[i]) + 0.01f * (air - now[i]);
}

// Temperatures are counted from the annealing point.
__global__ void relax(const float* before, const float* after, float* stress) {
  const int i = blockIdx.y * kLength + blockIdx.x * blockDim.x + threadIdx.x;
  stress[i] = (stress[i] + 0.6f * (before[i] - after[i])) / (1 + 0.05f * __expf(after[i] / 12));
}

struct Stopwatch {
  cudaEvent_t start, stop;
  float total_ms = 0;
  Stopwatch() {
    casebook::check(cudaEventCreate(&start));
    casebook::check(cudaEventCreate(&stop));
  }
  template <typename Work>
  void time(Work work) {
    casebook::check(cudaEventRecord(start));
    work();
    casebook::check(cudaEventRecord(stop));
    casebook::check(cudaEventSynchronize(stop));  // the fault
    float ms = 0;
    casebook::check(cudaEventElapsedTime(&ms, start, stop));
    total_ms += ms;
  }
};

int main(int argc, char** argv) {
  const bool fixed = casebook::begin(argc, argv);
  float* now = casebook::device_array<float>(kLength * kWidth);
  float* next = casebook::device_array<float>(kLength * kWidth);
  float* stress = casebook::device_array<float>(kLength * kWidth);
  const dim3 grid(kLength / 512, kWidth);
  Stopwatch stopwatch;

  for (int zone = 0; zone < kZones; ++zone) {
    const casebook::Step step;
    const auto heat = [&] { conduct<<<grid, 512>>>(now, next, -1.5f * zone); };
    const auto strain = [&] { relax<<<grid, 512>>>(now, next, stress); };
    if (fixed) {
      stopwatch.time([&] {
        for (int tick = 0; tick < kTicks; ++tick, std::swap(now, next)) {
          heat();
          strain();
        }
      });
    } else {
      for (int tick = 0; tick < kTicks; ++tick, std::swap(now, next)) {
        stopwatch.time(heat);    // the fault
        stopwatch.time(strain);  // the fault
      }
    }
  }
  std::fprintf(stderr, "Solver time: %.1f ms\n", stopwatch.total_ms);
  return casebook::report(5);
}

// Forecasts the core temperature of a curing raft foundation, whenever the site's thermometer reports.
#include <thread>
#include <utility>

#include "casebook.cuh"

constexpr int kSide = 64, kDepth = 16, kLayer = kSide * kSide, kCells = kLayer * kDepth, kHours = 168, kReadings = 60;
constexpr std::chrono::milliseconds kPeriod(22);

bool debug_launches = true;

void check_launch() { casebook::check(debug_launches ? cudaDeviceSynchronize() : cudaGetLastError()); }  // the fault

// Each cell holds its temperature, and how much of its cement has hydrated.
__global__ void pour(float2* cells, float celsius) { cells[blockIdx.x * blockDim.x + threadIdx.x] = {celsius, 0}; }

__global__ void cure_an_hour(const float2* before, float2* after, float air) {
  const int cell = blockIdx.x * blockDim.x + threadIdx.x;
  const int x = cell % kSide, y = cell / kSide % kSide, z = cell / kLayer;
  const auto beside = [&](bool inside, int offset) { return inside ? before[cell + offset].x : air; };
  const float2 own = before[cell];
  const float around = beside(x > 0, -1) + beside(x < kSide - 1, 1) + beside(y > 0, -kSide) +
                       beside(y < kSide - 1, kSide) + beside(z > 0, -kLayer) + beside(z < kDepth - 1, kLayer);
  const float hydrated = (1 - own.y) * 0.01f * __expf(4000 * (1 / 293.f - 1 / (273 + own.x)));
  after[cell] = {own.x + 0.1f * (around - 6 * own.x) + 45 * hydrated, own.y + hydrated};
}

int main(int argc, char** argv) {
  debug_launches = !casebook::begin(argc, argv);
  float2* now = casebook::device_array<float2>(kCells);
  float2* next = casebook::device_array<float2>(kCells);
  float2* core = casebook::pinned_array<float2>(1);
  constexpr int kCore = kDepth / 2 * kLayer + kSide / 2 * kSide + kSide / 2;

  const auto start = casebook::Clock::now();
  for (int reading = 0; reading < kReadings; ++reading) {
    std::this_thread::sleep_until(start + reading * kPeriod);
    const float air = 8 + 0.2f * reading;
    const casebook::Step step;
    pour<<<kCells / 256, 256>>>(now, 18);
    check_launch();  // the fault
    for (int hour = 0; hour < kHours; ++hour) {
      cure_an_hour<<<kCells / 256, 256>>>(now, next, air + (hour % 24 < 12 ? 4 : -4));
      check_launch();  // the fault
      std::swap(now, next);
    }
    casebook::check(cudaMemcpy(core, now + kCore, sizeof(float2), cudaMemcpyDeviceToHost));
  }
  std::printf("after a week the core is at %.1f C, and %.0f%% hydrated\n", core->x, 100 * core->y);
  return casebook::report(3);
}

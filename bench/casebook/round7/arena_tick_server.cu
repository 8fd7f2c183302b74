// Moves an arena's crowd 128 times a second. When a wall falls, the tick also starts a new bake of the cover map.
#include <thread>

#include "casebook.cuh"

constexpr int kUnits = 1 << 15, kSide = 4096, kTicks = 200;

__global__ void steer(const float2* units, float2* moved) {
  const int i = blockIdx.x * 128 + threadIdx.x;
  float2 own = units[i], push = {0.f, 0.f};
  for (int other = i & ~1023; other <= (i | 1023); ++other) {
    const float x = own.x - units[other].x, y = own.y - units[other].y;
    const float force = __fdividef(0.01f, x * x + y * y + 1.f);
    push.x += force * x, push.y += force * y;
  }
  moved[i] = {own.x + push.x, own.y + push.y};
}

__global__ void bake_cover(float rubble, float* cover) {
  const int i = blockIdx.x * 256 + threadIdx.x;
  const float x = 0.01f * (i % kSide), y = 0.01f * (i / kSide);
  float horizon = 0.f;
  for (int reach = 1; reach <= 640; ++reach) {
    horizon = fmaxf(horizon, __sinf(x + 0.02f * reach) * __cosf(y + rubble * reach) - 0.001f * reach);
  }
  cover[i] = horizon;
}

int main(int argc, char** argv) {
  const bool fixed = casebook::begin(argc, argv);
  float2* units = casebook::device_array<float2>(2 * kUnits);
  float2* snapshot = casebook::pinned_array<float2>(kUnits);
  float* cover = casebook::device_array<float>(kSide * kSide);
  for (int i = 0; i < kUnits; ++i) snapshot[i] = {1.f * (i % 32), 1.f * (i / 32)};
  casebook::check(cudaMemcpy(units, snapshot, kUnits * sizeof(float2), cudaMemcpyHostToDevice));
  int lowest = 0, highest = 0;
  casebook::check(cudaDeviceGetStreamPriorityRange(&lowest, &highest));
  cudaStream_t game = nullptr, baking = nullptr;
  casebook::check(cudaStreamCreateWithPriority(&game, cudaStreamNonBlocking, highest));
  casebook::check(cudaStreamCreateWithPriority(&baking, cudaStreamNonBlocking, lowest));
  bake_cover<<<kSide * kSide / 256, 256, 0, baking>>>(0.f, cover);
  casebook::check(cudaStreamSynchronize(baking));

  auto due = casebook::Clock::now();
  for (int tick = 0; tick < kTicks; ++tick) {
    std::this_thread::sleep_until(due += std::chrono::microseconds(7812));
    const casebook::Step step;
    float2 *before = units + tick % 2 * kUnits, *after = units + (tick + 1) % 2 * kUnits;
    steer<<<kUnits / 128, 128, 0, game>>>(before, after);
    cudaMemcpyAsync(snapshot, after, kUnits * sizeof(float2), cudaMemcpyDeviceToHost, game);
    if (tick % 23 == 17) bake_cover<<<kSide * kSide / 256, 256, 0, baking>>>(1e-4f * tick, cover);
    casebook::check(fixed ? cudaStreamSynchronize(game) : cudaDeviceSynchronize());  // the fault
  }
  casebook::check(cudaStreamSynchronize(baking));
  std::printf("the first unit ends at %.2f, %.2f\n", snapshot[0].x, snapshot[0].y);
  return casebook::report(10);
}

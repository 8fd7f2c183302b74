// Compares ways to zone an office tower's lifts, by simulating many mornings of each at rising occupancy.
#include <algorithm>

#include "casebook.cuh"

constexpr int kPlans = 8, kMornings = 2048, kCars = 6, kCalls = 6000, kLevels = 150;

__device__ float uniform(unsigned& state) {
  state = state * 1664525u + 1013904223u;
  return ((state >> 8) + 1) / 16777216.0f;
}

// A call goes to the car that is free first.
__global__ void simulate(int floors, float calls_per_s, float* mean_wait) {
  unsigned state = (blockIdx.x * blockDim.x + threadIdx.x) * 2654435761u + floors;
  float free_at[kCars] = {}, clock = 0, waited = 0;
  for (int call = 0; call < kCalls; ++call) {
    clock -= logf(uniform(state)) / calls_per_s;
    const float boards = fmaxf(clock, free_at[0]);
    waited += boards - clock;
    free_at[0] = boards + 14 + 5 * sqrtf(ceilf(floors * uniform(state)));
    for (int car = 1; car < kCars; ++car) {
      const float later = fmaxf(free_at[car - 1], free_at[car]);
      free_at[car - 1] = fminf(free_at[car - 1], free_at[car]);
      free_at[car] = later;
    }
  }
  atomicAdd(mean_wait, waited / kCalls / kMornings);
}

int main(int argc, char** argv) {
  const bool fixed = casebook::begin(argc, argv);
  float* waits = casebook::device_array<float>(kLevels * kPlans);
  float* results = casebook::pinned_array<float>(kPlans);
  std::vector<cudaStream_t> streams(fixed ? kPlans : 1);
  for (cudaStream_t& stream : streams) casebook::check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));

  int most_floors = 0;
  for (int level = 0; level < kLevels; ++level) {
    const casebook::Step step;
    float* row = waits + level * kPlans;
    for (int plan = 0; plan < kPlans; ++plan) {
      const cudaStream_t stream = streams[plan % streams.size()];
      simulate<<<kMornings / 128, 128, 0, stream>>>(10 + 2 * plan, 0.1f + 0.0005f * level, row + plan);  // the fault
    }
    for (cudaStream_t stream : streams) casebook::check(cudaStreamSynchronize(stream));
    casebook::check(cudaMemcpy(results, row, kPlans * sizeof(float), cudaMemcpyDeviceToHost));
    most_floors = 8 + 2 * std::count_if(results, results + kPlans, [](float wait) { return wait < 25; });
  }
  std::fprintf(stderr, "In a full building, one bank can serve %d floors\n", most_floors);
  return casebook::report(4);
}

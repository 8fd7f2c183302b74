// Ranks papers by who cites them, once for each topic, until the ranks stop changing.
#include <utility>

#include "casebook.cuh"

constexpr int kPapers = 1 << 22, kCitations = 48;

__global__ void invent_citations(int* citers) {
  const int paper = blockIdx.x * blockDim.x + threadIdx.x;
  unsigned state = paper * 2654435761u + 1;
  for (int k = 0; k < kCitations; ++k) {
    state = (state ^ (state >> 15)) * 2246822519u + 12345;
    citers[k * kPapers + paper] = static_cast<int>(state >> 10);
  }
}

__global__ void propagate(const int* citers, const float* rank, float* next, float damping, int topic, int* moved) {
  const int paper = blockIdx.x * blockDim.x + threadIdx.x;
  float sum = 0.f;
  for (int k = 0; k < kCitations; ++k) sum += rank[citers[k * kPapers + paper]];
  const float updated = damping * sum / kCitations + (1.f - damping) * (paper % 16 == topic ? 16.f * topic : 0.f);
  next[paper] = updated;
  if (__syncthreads_or(fabsf(updated - rank[paper]) > 1e-4f) && threadIdx.x == 0) *moved = 1;
}

int main(int argc, char** argv) {
  casebook::begin(argc, argv);
  int* citers = casebook::device_array<int>(size_t{kPapers} * kCitations);
  float* rank = casebook::device_array<float>(kPapers);
  float* next = casebook::device_array<float>(kPapers);
  int* moved = casebook::device_array<int>(1);
  invent_citations<<<kPapers / 256, 256>>>(citers);

  for (int topic = 1; topic <= 10; ++topic) {
    int changing = 1;
    for (int round = 0; changing && round < 60; ++round) {
      const casebook::Step step;
      cudaMemsetAsync(moved, 0, sizeof(int));
      propagate<<<kPapers / 256, 256>>>(citers, rank, next, 0.85f, topic, moved);
      casebook::check(cudaMemcpy(&changing, moved, sizeof(int), cudaMemcpyDeviceToHost));
      std::swap(rank, next);
    }
  }
  return casebook::report(5);
}

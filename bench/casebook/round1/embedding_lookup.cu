// Looks up a batch's rows in an embedding table that stays on the host, and scores them against a catalogue.
#include <random>

#include "casebook.cuh"

constexpr int kRows = 100'000, kWidth = 128, kBatch = 192, kItems = 32768;

__global__ void score(const float* users, const float* items, float* scores) {
  const int item = blockIdx.x * blockDim.x + threadIdx.x, user = blockIdx.y;
  float sum = 0;
  for (int k = 0; k < kWidth; ++k) sum += users[user * kWidth + k] * items[k * kItems + item];
  scores[user * kItems + item] = sum;
}

int main(int argc, char** argv) {
  const bool fixed = casebook::begin(argc, argv);
  float* table = casebook::pinned_array<float>(kRows * kWidth);
  float* staging = casebook::pinned_array<float>(kBatch * kWidth);
  float* users = casebook::device_array<float>(kBatch * kWidth);
  float* items = casebook::device_array<float>(kWidth * kItems);
  float* scores = casebook::device_array<float>(kBatch * kItems);
  cudaStream_t stream;
  cudaStreamCreate(&stream);
  constexpr size_t kRowBytes = kWidth * sizeof(float);

  std::mt19937 random(2);
  for (int batch = 0; batch < 150; ++batch) {
    const casebook::Step step;
    for (int i = 0; i < kBatch; ++i) {
      const float* row = table + random() % kRows * kWidth;
      if (fixed) {
        std::memcpy(staging + i * kWidth, row, kRowBytes);
      } else {
        cudaMemcpyAsync(users + i * kWidth, row, kRowBytes, cudaMemcpyHostToDevice, stream);  // the fault
      }
    }
    if (fixed) cudaMemcpyAsync(users, staging, kBatch * kRowBytes, cudaMemcpyHostToDevice, stream);
    score<<<dim3(kItems / 256, kBatch), 256, 0, stream>>>(users, items, scores);
    cudaStreamSynchronize(stream);
  }
  return casebook::report(5);
}

// Simulates how the salmon in two sea pens school around a moving feeder. Each pen has a thread.
#include <cmath>
#include <thread>
#include <utility>

#include "casebook.cuh"

constexpr int kPens = 2, kFish = 98304, kBlock = 256, kMoves = 100;

__global__ void swim(const float4* now, float4* next, float feeder_x, float feeder_y) {
  __shared__ float4 others[kBlock];
  const int fish = blockIdx.x * kBlock + threadIdx.x;
  const float4 me = now[fish];
  float3 urge = make_float3(feeder_x - me.x, feeder_y - me.y, -2 - me.z);
  for (int first = 0; first < kFish; first += kBlock) {
    others[threadIdx.x] = now[first + threadIdx.x];
    __syncthreads();
#pragma unroll 16
    for (int i = 0; i < kBlock; ++i) {
      const float x = me.x - others[i].x, y = me.y - others[i].y, z = me.z - others[i].z;
      const float near = rsqrtf(x * x + y * y + z * z + 0.1f), push = others[i].w * near * near * near;
      urge.x += push * x;
      urge.y += push * y;
      urge.z += push * z;
    }
    __syncthreads();
  }
  next[fish] = make_float4(me.x + 0.01f * urge.x, me.y + 0.01f * urge.y, me.z + 0.01f * urge.z, me.w);
}

void run_pen(int pen, float4* now, float4* next, float4* tagged) {
  cudaStream_t stream;
  casebook::check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  for (int move = 0; move < kMoves; ++move) {
    const casebook::Step step;
    const float bearing = 0.02f * (pen + 1) * move;
    swim<<<kFish / kBlock, kBlock, 0, stream>>>(now, next, 12 * std::cos(bearing), 12 * std::sin(bearing));
    std::swap(now, next);
    casebook::check(cudaMemcpyAsync(tagged, now, kBlock * sizeof(float4), cudaMemcpyDeviceToHost, stream));
    casebook::check(cudaStreamSynchronize(stream));
  }
  std::fprintf(stderr, "Pen %d: the first tagged fish is %.1f m deep\n", pen + 1, -tagged[0].z);
}

int main(int argc, char** argv) {
  casebook::begin(argc, argv);
  std::vector<float4> stock(2 * kPens * kFish);
  for (size_t i = 0; i < stock.size(); ++i) {
    stock[i] = make_float4(i % 64 * 0.6f - 19, i / 64 % 64 * 0.6f - 19, i / 4096 % 24 * -0.6f, 0.05f);
  }
  float4* fish = casebook::device_array<float4>(stock.size());
  casebook::check(cudaMemcpy(fish, stock.data(), stock.size() * sizeof(float4), cudaMemcpyHostToDevice));
  casebook::check(cudaDeviceSynchronize());
  float4* tagged = casebook::pinned_array<float4>(kPens * kBlock);

  std::vector<std::thread> pens;
  for (int pen = 0; pen < kPens; ++pen) {
    pens.emplace_back(run_pen, pen, fish + 2 * pen * kFish, fish + (2 * pen + 1) * kFish, tagged + pen * kBlock);
  }
  for (std::thread& pen : pens) pen.join();
  return casebook::report(6);
}

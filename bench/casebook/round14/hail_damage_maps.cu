// Draws a map of expected roof damage for each hailstorm that an insurer's claims desks ask about.
#include <nvtx3/nvToolsExt.h>

#include <thread>

#include "casebook.cuh"

constexpr int kSide = 1024, kEchoes = 768, kDesks = 3, kRequests = 200;

__global__ void damage_map(float* damage, int storm) {
  const int pixel = blockIdx.x * blockDim.x + threadIdx.x;
  const float east = pixel % kSide, north = pixel / kSide, slope = 0.2f + 0.01f * (storm % 70);
  float energy = 0;
  for (int echo = 0; echo < kEchoes; ++echo) {
    const float dx = east - 1.3f * echo, dy = north - 100 - slope * echo;
    energy += __expf(-(dx * dx + dy * dy) * 4e-4f);
  }
  damage[pixel] = energy / (energy + 150);
}

struct Map {
  static constexpr size_t kBytes = kSide * kSide * sizeof(float);
  float *on_gpu = nullptr, *on_host = nullptr;
  void reserve() {
    casebook::check(cudaMalloc(&on_gpu, kBytes));       // the fault
    casebook::check(cudaMallocHost(&on_host, kBytes));  // the fault
  }
  void release() {
    casebook::check(cudaFreeHost(on_host));  // the fault
    casebook::check(cudaFree(on_gpu));       // the fault
  }
};

void serve(int desk, bool keep_buffers) {
  cudaStream_t stream;
  casebook::check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  Map map;
  if (keep_buffers) map.reserve();
  double reserves = 0;
  for (int request = 0; request < kRequests; ++request) {
    const casebook::Step step;
    nvtxRangePushA("request");
    if (!keep_buffers) map.reserve();
    damage_map<<<kSide * kSide / 256, 256, 0, stream>>>(map.on_gpu, request * kDesks + desk);
    casebook::check(cudaMemcpyAsync(map.on_host, map.on_gpu, Map::kBytes, cudaMemcpyDeviceToHost, stream));
    casebook::check(cudaStreamSynchronize(stream));
    for (int roof = 0; roof < 200; ++roof) reserves += 18000 * map.on_host[roof * 5227];
    if (!keep_buffers) map.release();
    nvtxRangePop();
  }
  std::fprintf(stderr, "Desk %d reserves %.0f\n", desk, reserves);
}

int main(int argc, char** argv) {
  const bool fixed = casebook::begin(argc, argv);
  damage_map<<<1, 256>>>(casebook::device_array<float>(256), 0);  // so that no request loads the kernel
  casebook::check(cudaDeviceSynchronize());
  std::vector<std::thread> desks;
  for (int desk = 0; desk < kDesks; ++desk) desks.emplace_back(serve, desk, fixed);
  for (std::thread& desk : desks) desk.join();
  return casebook::report(5 * kDesks);
}

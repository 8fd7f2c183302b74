// Makes a small proxy of each frame of a film, and a checksum of each proxy for the manifest.
#include <cstdint>

#include "casebook.cuh"

constexpr int kProxyBytes = 512 << 10, kScale = 64, kFrames = 320, kWarmUp = 10;

__global__ void shrink(const unsigned char* frame, unsigned char* proxy) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  float sum = 0;
  for (int k = 0; k < kScale; ++k) {
    float light = frame[k * kProxyBytes + i] / 255.f;
    for (int knot = 0; knot < 300; ++knot) light += 1e-3f * light * (1.f - light);
    sum += light;
  }
  proxy[i] = static_cast<unsigned char>(255 * sum / kScale);
}

std::vector<uint64_t> manifest;

void sign(void* proxy) {
  const auto* bytes = static_cast<const unsigned char*>(proxy);
  uint64_t hash = 14695981039346656037u;
  for (int i = 0; i < kProxyBytes; ++i) hash = (hash ^ bytes[i]) * 1099511628211u;  // the fault
  manifest.push_back(hash);
}

int main(int argc, char** argv) {
  const bool fixed = casebook::begin(argc, argv);
  auto* frame = casebook::device_array<unsigned char>(kScale * kProxyBytes);
  auto* proxy = casebook::device_array<unsigned char>(kProxyBytes);
  auto* ring = casebook::pinned_array<unsigned char>(2 * kProxyBytes);
  cudaStream_t stream;
  cudaStreamCreate(&stream);
  cudaEvent_t arrived[2];
  for (auto& event : arrived) cudaEventCreateWithFlags(&event, cudaEventDisableTiming);

  for (int i = 0; i < kFrames; ++i) {
    if (i == kWarmUp) casebook::start_clock();
    unsigned char* slot = ring + i % 2 * kProxyBytes;
    shrink<<<kProxyBytes / 128, 128, 0, stream>>>(frame, proxy);
    cudaMemcpyAsync(slot, proxy, kProxyBytes, cudaMemcpyDeviceToHost, stream);
    if (!fixed) {
      cudaLaunchHostFunc(stream, sign, slot);  // the fault
      continue;
    }
    cudaEventRecord(arrived[i % 2], stream);
    if (i == 0) continue;
    cudaEventSynchronize(arrived[1 - i % 2]);
    sign(ring + (1 - i % 2) * kProxyBytes);
  }
  cudaStreamSynchronize(stream);
  if (fixed) sign(ring + (kFrames - 1) % 2 * kProxyBytes);
  return casebook::report_mean(kFrames - kWarmUp);
}

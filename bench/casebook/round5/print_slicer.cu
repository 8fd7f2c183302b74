// Fills each part in a 3D printer's queue with a lattice, smooths it, and measures the resin that each layer needs.
#include <nvtx3/nvToolsExt.h>

#include <cstdint>
#include <random>

#include "casebook.cuh"

constexpr int kSide = 512, kArea = kSide * kSide, kMostLayers = 128, kParts = 120;

__global__ void lattice(float pitch, float* field) {
  const int i = blockIdx.x * 256 + threadIdx.x;
  const float x = pitch * (i % kSide), y = pitch * (i / kSide), z = pitch * blockIdx.y;
  field[blockIdx.y * kArea + i] = __sinf(x) * __cosf(y) + __sinf(y) * __cosf(z) + __sinf(z) * __cosf(x);
}

__global__ void smooth(const float* field, int stride, float* smoothed) {
  const int i = blockIdx.y * kArea + blockIdx.x * 256 + threadIdx.x, last = gridDim.y * kArea - 1;
  smoothed[i] = 0.5f * field[i] + 0.25f * (field[max(i - stride, 0)] + field[min(i + stride, last)]);
}

__global__ void measure(const float* field, int* resin) {
  int solid = 0;
  for (int i = blockIdx.x * 256 + threadIdx.x; i < kArea; i += gridDim.x * 256) {
    solid += __syncthreads_count(fabsf(field[blockIdx.y * kArea + i]) < 0.3f);
  }
  if (threadIdx.x == 0) atomicAdd(resin + blockIdx.y, solid);
}

int main(int argc, char** argv) {
  const bool fixed = casebook::begin(argc, argv);
  cudaStream_t stream = nullptr;
  casebook::check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  cudaMemPool_t pool = nullptr;
  casebook::check(cudaDeviceGetDefaultMemPool(&pool, 0));
  uint64_t kept_bytes = fixed ? UINT64_MAX : 0;                                                  // the fault
  casebook::check(cudaMemPoolSetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &kept_bytes));  // the fault
  int* resin = casebook::device_array<int>(kMostLayers);
  int* quote = casebook::pinned_array<int>(kMostLayers);

  std::mt19937 random(0);
  long long voxels = 0;
  for (int part = 0; part < kParts; ++part) {
    const int layers = kMostLayers - 8 * static_cast<int>(random() % 4);
    const casebook::Step step;
    nvtxRangePushA("slice part");
    float* fields[3] = {};
    for (float*& field : fields) {
      casebook::check(cudaMallocAsync(&field, sizeof(float) * kArea * layers, stream));  // the fault
    }
    const dim3 grid(kArea / 256, layers);
    lattice<<<grid, 256, 0, stream>>>(0.1f + 0.001f * part, fields[0]);
    smooth<<<grid, 256, 0, stream>>>(fields[0], 1, fields[1]);
    smooth<<<grid, 256, 0, stream>>>(fields[1], kSide, fields[2]);
    cudaMemsetAsync(resin, 0, layers * sizeof(int), stream);
    measure<<<dim3(64, layers), 256, 0, stream>>>(fields[2], resin);
    cudaMemcpyAsync(quote, resin, layers * sizeof(int), cudaMemcpyDeviceToHost, stream);
    for (float* field : fields) cudaFreeAsync(field, stream);  // the fault
    casebook::check(cudaStreamSynchronize(stream));            // the fault
    nvtxRangePop();
    for (int layer = 0; layer < layers; ++layer) voxels += quote[layer];
  }
  std::printf("%lld voxels of resin\n", voxels);
  return casebook::report(10);
}

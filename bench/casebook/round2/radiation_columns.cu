// The radiation scheme of a weather model that otherwise runs on the CPU: independent slabs go to the GPU and back.
#include <nvtx3/nvToolsExt.h>

#include "casebook.cuh"

constexpr int kSlabs = 12, kCells = 2 << 20, kBands = 400;

__global__ void heating_rate(float* cells) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  const float depth = cells[i];
  float absorbed = 0;
  for (int band = 0; band < kBands; ++band) absorbed += __expf(-depth * (1.f + 0.01f * band));
  cells[i] = absorbed / kBands;
}

int main(int argc, char** argv) {
  const bool fixed = casebook::begin(argc, argv);
  float* optical_depth = casebook::pinned_array<float>(kSlabs * kCells);
  float* heating = casebook::pinned_array<float>(kSlabs * kCells);
  float* cells = casebook::device_array<float>(kSlabs * kCells);
  std::vector<cudaStream_t> streams(fixed ? 4 : 1);
  for (auto& stream : streams) cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);
  constexpr size_t kBytes = kCells * sizeof(float);

  for (int hour = 0; hour < 55; ++hour) {
    const casebook::Step step;
    nvtxRangePushA("radiation");
    for (int slab = 0; slab < kSlabs; ++slab) {
      cudaStream_t stream = streams[slab % streams.size()];
      const int first = slab * kCells;
      cudaMemcpyAsync(cells + first, optical_depth + first, kBytes, cudaMemcpyHostToDevice, stream);  // the fault
      heating_rate<<<kCells / 256, 256, 0, stream>>>(cells + first);                                  // the fault
      cudaMemcpyAsync(heating + first, cells + first, kBytes, cudaMemcpyDeviceToHost, stream);        // the fault
    }
    cudaDeviceSynchronize();
    nvtxRangePop();
  }
  return casebook::report(3);
}

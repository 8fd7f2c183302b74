// Removes the grain from a dental chain's panoramic radiographs, a tray of twelve at a time.
#include "casebook.cuh"

constexpr int kWidth = 2816, kHeight = 1408, kRadius = 8, kTray = 12, kTrays = 70, kSlots = 4;
constexpr size_t kPixels = size_t{kWidth} * kHeight, kBytes = kPixels * sizeof(float);

// A bilateral filter, since a blur would hide the edges of fillings and roots.
__global__ void denoise(const float* __restrict__ raw, float* __restrict__ clean) {
  const int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
  const float centre = raw[y * kWidth + x];
  float sum = 0, weights = 0;
  for (int dy = -kRadius; dy <= kRadius; ++dy) {
    const float* row = raw + min(max(y + dy, 0), kHeight - 1) * kWidth;
    for (int dx = -kRadius; dx <= kRadius; ++dx) {
      const float value = row[min(max(x + dx, 0), kWidth - 1)], step = value - centre;
      const float weight = __expf(-40 * step * step - 0.02f * (dx * dx + dy * dy));
      sum += weight * value;
      weights += weight;
    }
  }
  clean[y * kWidth + x] = sum / weights;
}

int main(int argc, char** argv) {
  const bool fixed = casebook::begin(argc, argv);
  float* scans = casebook::pinned_array<float>(kTray * kPixels);
  float* results = casebook::pinned_array<float>(kTray * kPixels);
  for (size_t i = 0; i < kTray * kPixels; ++i) scans[i] = (i * 7919 % 4096) / 4096.0f;
  float* raw = casebook::device_array<float>(kSlots * kPixels);
  float* clean = casebook::device_array<float>(kSlots * kPixels);
  std::vector<cudaStream_t> streams(fixed ? kSlots : 1);  // the fault
  for (cudaStream_t& stream : streams) casebook::check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));

  double brightness = 0;
  for (int tray = 0; tray < kTrays; ++tray) {
    const casebook::Step step;
    for (int scan = 0; scan < kTray; ++scan) {
      const size_t slot = scan % streams.size();
      float *in = raw + slot * kPixels, *out = clean + slot * kPixels;
      const cudaStream_t stream = streams[slot];
      cudaMemcpyAsync(in, scans + scan * kPixels, kBytes, cudaMemcpyHostToDevice, stream);     // the fault
      denoise<<<dim3(kWidth / 32, kHeight / 8), dim3(32, 8), 0, stream>>>(in, out);            // the fault
      cudaMemcpyAsync(results + scan * kPixels, out, kBytes, cudaMemcpyDeviceToHost, stream);  // the fault
    }
    for (cudaStream_t stream : streams) casebook::check(cudaStreamSynchronize(stream));
    brightness += results[tray * 1009];
  }
  std::fprintf(stderr, "Mean brightness %.3f\n", brightness / kTrays);
  return casebook::report(4);
}

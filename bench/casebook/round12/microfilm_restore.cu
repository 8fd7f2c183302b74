// Removes the grain from scans of a newspaper archive's microfilm, keeping the edges of the type.
#include "casebook.cuh"

constexpr int kSide = 8192, kRadius = 3, kSlots = 3, kPages = 180, kWarmUp = 6;
constexpr size_t kPixels = size_t{kSide} * kSide;

__global__ void smooth_grain(const unsigned char* scan, unsigned char* clean) {
  const int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
  const float centre = scan[y * kSide + x];
  float sum = 0, total = 0;
  for (int dy = -kRadius; dy <= kRadius; ++dy) {
    for (int dx = -kRadius; dx <= kRadius; ++dx) {
      const float value = scan[min(max(y + dy, 0), kSide - 1) * kSide + min(max(x + dx, 0), kSide - 1)];
      const float weight = __expf(-0.002f * (value - centre) * (value - centre) - 0.1f * (dx * dx + dy * dy));
      sum += weight * value;
      total += weight;
    }
  }
  clean[y * kSide + x] = static_cast<unsigned char>(sum / total);
}

struct Slot {
  unsigned char* scanned = casebook::pinned_array<unsigned char>(kPixels);
  unsigned char* restored = casebook::pinned_array<unsigned char>(kPixels);
  unsigned char* scan = casebook::device_array<unsigned char>(kPixels);
  unsigned char* clean = casebook::device_array<unsigned char>(kPixels);
  cudaStream_t stream;
  cudaEvent_t done;
};

int main(int argc, char** argv) {
  const bool fixed = casebook::begin(argc, argv);
  Slot slots[kSlots];
  for (Slot& slot : slots) {
    std::memset(slot.scanned, 180, kPixels);
    casebook::check(cudaStreamCreateWithFlags(&slot.stream, cudaStreamNonBlocking));
    casebook::check(cudaEventCreateWithFlags(&slot.done, cudaEventDisableTiming));
  }

  for (int page = 0; page < kPages; ++page) {
    if (page == kWarmUp) casebook::start_clock();
    Slot& slot = slots[page % kSlots];
    if (page >= kSlots) {
      casebook::check(cudaEventSynchronize(slot.done));
      casebook::require(slot.restored[kPixels / 2] > 0, "A page came out black.");
    }
    cudaStream_t stream = fixed ? slot.stream : slots[0].stream;
    cudaMemcpyAsync(slot.scan, slot.scanned, kPixels, cudaMemcpyHostToDevice, stream);             // the fault
    smooth_grain<<<dim3(kSide / 32, kSide / 8), dim3(32, 8), 0, stream>>>(slot.scan, slot.clean);  // the fault
    cudaMemcpyAsync(slot.restored, slot.clean, kPixels, cudaMemcpyDeviceToHost, stream);           // the fault
    cudaEventRecord(slot.done, stream);
  }
  return casebook::report_mean(kPages - kWarmUp);
}

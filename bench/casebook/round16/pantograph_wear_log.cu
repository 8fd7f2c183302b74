// Measures the wear of the contact wire from an inspection train's scans, and logs a row for each metre.
#include "casebook.cuh"

constexpr int kMetres = 2048, kPoints = 512, kProfiles = 4096, kSpans = 500, kWarmUp = 10;

__global__ void measure_wire(float3* rows, int span) {
  const float height = 6 + 0.4f * __sinf(0.01f * (span * kMetres + blockIdx.x)) + 1e-3f * threadIdx.x;
  float weight = 0, wear = 0;
  for (int profile = 0; profile < kProfiles; ++profile) {
    const float depth = 5e-4f * profile, miss = height - 5 - depth;
    const float match = __expf(-40 * miss * miss);
    weight += match;
    wear += match * depth;
  }
  if (__syncthreads_or(wear > 1.8f * weight)) wear *= 1.05f;  // a margin where any point is badly worn
  if (threadIdx.x == 0) rows[blockIdx.x] = make_float3(height, wear / weight, weight);
}

struct Slot {
  float3* rows = casebook::pinned_array<float3>(kMetres);
  std::FILE* log = nullptr;
  cudaEvent_t filled = nullptr;
};

void CUDART_CB write_rows(void* argument) {
  const Slot& slot = *static_cast<Slot*>(argument);
  for (int metre = 0; metre < kMetres; ++metre) {
    const float3 row = slot.rows[metre];
    std::fprintf(slot.log, "%d,%.3f,%.3f,%.1f\n", metre, row.x, row.y, row.z);
  }
}

int main(int argc, char** argv) {
  const bool fixed = casebook::begin(argc, argv);
  std::FILE* log = std::tmpfile();
  casebook::require(log != nullptr, "Cannot open the log.");
  std::setvbuf(log, static_cast<char*>(std::malloc(1 << 16)), _IOFBF, 1 << 16);
  float3* rows = casebook::device_array<float3>(kMetres);
  cudaStream_t stream;
  casebook::check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  Slot slots[2];
  for (Slot& slot : slots) {
    slot.log = log;
    casebook::check(cudaEventCreateWithFlags(&slot.filled, cudaEventDisableTiming));
  }

  for (int span = 0; span < kSpans; ++span) {
    if (span == kWarmUp) casebook::start_clock();
    Slot &slot = slots[span % 2], &previous = slots[1 - span % 2];
    measure_wire<<<kMetres, kPoints, 0, stream>>>(rows, span);
    casebook::check(cudaMemcpyAsync(slot.rows, rows, kMetres * sizeof(float3), cudaMemcpyDeviceToHost, stream));
    if (!fixed) casebook::check(cudaLaunchHostFunc(stream, write_rows, &slot));  // the fault
    casebook::check(cudaEventRecord(slot.filled, stream));
    if (span == 0) continue;
    casebook::check(cudaEventSynchronize(previous.filled));
    if (fixed) write_rows(&previous);
  }
  casebook::check(cudaStreamSynchronize(stream));
  if (fixed) write_rows(&slots[(kSpans - 1) % 2]);
  return casebook::report_mean(kSpans - kWarmUp);
}

// Screens a lawsuit's documents for legal privilege, by how many known privileged ones each resembles.
#include <cublas_v2.h>

#include <algorithm>
#include <thread>

#include "casebook.cuh"

constexpr int kBatch = 8192, kWidth = 1024, kKnown = 8192, kBatches = 200, kSlots = 3, kWarmUp = 6;
constexpr int kFloats = kBatch * kWidth;

void check(cublasStatus_t status) { casebook::require(status == CUBLAS_STATUS_SUCCESS, "A cuBLAS call failed."); }

// Stands in for the document store, which takes a while to fill the buffer.
void fetch(int batch, float* vectors) {
  std::this_thread::sleep_for(std::chrono::microseconds(2400));
  std::fill_n(vectors, kWidth, batch % 7 / 128.f);
}

__global__ void count_close(const float* likeness, int* close) {
  int count = 0;
  for (int known = threadIdx.x; known < kKnown; known += 256) count += likeness[blockIdx.x * kKnown + known] > 0.8f;
  if (count > 0) atomicAdd(close + blockIdx.x, count);
}

int main(int argc, char** argv) {
  const bool fixed = casebook::begin(argc, argv);
  float* staged = casebook::pinned_array<float>(kSlots * kFloats);
  float* known = casebook::device_array<float>(kKnown * kWidth);
  float* vectors = casebook::device_array<float>(kSlots * kFloats);
  float* likeness = casebook::device_array<float>(kBatch * kKnown);
  int* close = casebook::device_array<int>(kBatches * kBatch);
  const std::vector<float> examples(kKnown * kWidth, 1 / 32.f);
  casebook::check(cudaMemcpy(known, examples.data(), examples.size() * sizeof(float), cudaMemcpyHostToDevice));
  cudaStream_t upload, compute;
  for (cudaStream_t* stream : {&upload, &compute}) casebook::check(cudaStreamCreate(stream));
  cudaEvent_t arrived, finished[kSlots];
  casebook::check(cudaEventCreateWithFlags(&arrived, cudaEventDisableTiming));
  for (cudaEvent_t& event : finished) casebook::check(cudaEventCreateWithFlags(&event, cudaEventDisableTiming));
  cublasHandle_t blas;
  check(cublasCreate(&blas));
  check(cublasSetStream(blas, compute));
  const float one = 1, zero = 0;

  for (int batch = 0; batch < kBatches; ++batch) {
    if (batch == kWarmUp) casebook::start_clock();
    const int slot = batch % kSlots, offset = slot * kFloats;
    cudaEvent_t slot_free = finished[fixed ? slot : 0];  // the fault
    casebook::check(cudaEventSynchronize(slot_free));    // the fault
    fetch(batch, staged + offset);                       // the fault
    cudaMemcpyAsync(vectors + offset, staged + offset, kFloats * sizeof(float), cudaMemcpyHostToDevice, upload);
    cudaEventRecord(arrived, upload);
    cudaStreamWaitEvent(compute, arrived);
    check(cublasSgemm(blas, CUBLAS_OP_T, CUBLAS_OP_N, kKnown, kBatch, kWidth, &one, known, kWidth, vectors + offset,
                      kWidth, &zero, likeness, kKnown));
    count_close<<<kBatch, 256, 0, compute>>>(likeness, close + batch * kBatch);
    cudaEventRecord(slot_free, compute);
  }
  return casebook::report_mean(kBatches - kWarmUp);
}

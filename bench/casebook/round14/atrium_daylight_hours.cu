// Counts the hours of a year in which each desk gets enough daylight, for many designs of an atrium.
#include <cublas_v2.h>
#include <nvtx3/nvToolsExt.h>

#include "casebook.cuh"

constexpr int kDesks = 8192, kPatches = 2304, kHours = 8760, kDesigns = 140, kWarmUp = 6;
constexpr size_t kCoefficients = size_t{kDesks} * kPatches;

__global__ void fill_sky(float* sky) {
  const int hour = blockIdx.x;
  for (int patch = threadIdx.x; patch < kPatches; patch += blockDim.x) {
    sky[hour * kPatches + patch] = fmaxf(0.0f, sinpif((hour % 24 - 6) / 12.0f)) * (2000 + patch);
  }
}

__global__ void count_bright_hours(const float* lux, int* hours) {
  const int desk = blockIdx.x * blockDim.x + threadIdx.x;
  int bright = 0;
  for (int hour = blockIdx.y; hour < kHours; hour += gridDim.y) bright += lux[hour * kDesks + desk] >= 300;
  atomicAdd(hours + desk, bright);
}

int main(int argc, char** argv) {
  casebook::begin(argc, argv);
  float* designs = casebook::pinned_array<float>(2 * kCoefficients);
  for (size_t i = 0; i < 2 * kCoefficients; ++i) designs[i] = 1e-7f * (i % 1021);
  float* coefficients = casebook::device_array<float>(2 * kCoefficients);
  float* sky = casebook::device_array<float>(kHours * kPatches);
  float* lux = casebook::device_array<float>(kHours * kDesks);
  int* hours = casebook::device_array<int>(kDesigns * kDesks);
  cudaStream_t uploads, compute;
  for (cudaStream_t* each : {&uploads, &compute}) cudaStreamCreateWithFlags(each, cudaStreamNonBlocking);
  cudaEvent_t arrived[2], used[2];
  for (cudaEvent_t* each : {arrived, arrived + 1, used, used + 1})
    cudaEventCreateWithFlags(each, cudaEventDisableTiming);
  cublasHandle_t blas;
  casebook::require(cublasCreate(&blas) == CUBLAS_STATUS_SUCCESS, "Cannot start cuBLAS.");
  cublasSetStream(blas, compute);
  fill_sky<<<kHours, 256, 0, compute>>>(sky);

  const float one = 1, zero = 0;
  for (int design = 0; design < kDesigns; ++design) {
    if (design == kWarmUp) casebook::start_clock();
    nvtxRangePushA("design");
    const int slot = design % 2;
    float* matrix = coefficients + slot * kCoefficients;
    casebook::check(cudaEventSynchronize(used[slot]));  // the design before last has left this slot
    cudaMemcpyAsync(matrix, designs + slot * kCoefficients, kCoefficients * sizeof(float), cudaMemcpyDefault, uploads);
    cudaEventRecord(arrived[slot], uploads);
    cudaStreamWaitEvent(compute, arrived[slot]);
    const cublasStatus_t status = cublasSgemm(blas, CUBLAS_OP_N, CUBLAS_OP_N, kDesks, kHours, kPatches, &one, matrix,
                                              kDesks, sky, kPatches, &zero, lux, kDesks);
    casebook::require(status == CUBLAS_STATUS_SUCCESS, "The multiplication failed.");
    cudaEventRecord(used[slot], compute);
    count_bright_hours<<<dim3(kDesks / 256, 120), 256, 0, compute>>>(lux, hours + design * kDesks);
    nvtxRangePop();
  }
  return casebook::report_mean(kDesigns - kWarmUp);
}

// Forecasts the queues at a city's signalled junctions under each candidate timing, whenever the detectors report.
#include <cublas_v2.h>

#include <algorithm>
#include <thread>

#include "casebook.cuh"

constexpr int kJunctions = 160, kLanes = 32, kTimings = 32, kCells = kLanes * kTimings, kReports = 80;

__global__ void admit(const float* waiting, float* released) {
  const int lane = threadIdx.x % kLanes, timing = threadIdx.x / kLanes;
  const float green_seconds = lane % 2 ? 10.f + timing : 50.f - timing;
  released[blockIdx.x * kCells + threadIdx.x] = fminf(waiting[blockIdx.x * kLanes + lane], 0.5f * green_seconds);
}

__global__ void longest_queue(const float* queues, float* longest) {
  float cars = queues[blockIdx.x * kCells + threadIdx.x];
  for (int lane = 16; lane > 0; lane /= 2) cars = fmaxf(cars, __shfl_down_sync(~0u, cars, lane));
  if (threadIdx.x % kLanes == 0) longest[blockIdx.x * kTimings + threadIdx.x / kLanes] = cars;
}

void check(cublasStatus_t status) { casebook::require(status == CUBLAS_STATUS_SUCCESS, "cuBLAS failed."); }

int main(int argc, char** argv) {
  const bool fixed = casebook::begin(argc, argv);
  float* turns = casebook::device_array<float>(kJunctions * kLanes * kLanes);
  float* waiting = casebook::device_array<float>(kJunctions * kLanes);
  float* released = casebook::device_array<float>(kJunctions * kCells);
  float* queues = casebook::device_array<float>(kJunctions * kCells);
  float* longest = casebook::device_array<float>(kJunctions * kTimings);
  float* detectors = casebook::pinned_array<float>(kJunctions * kLanes);
  float* forecast = casebook::pinned_array<float>(kJunctions * kTimings);
  const std::vector<float> shares(kJunctions * kLanes * kLanes, 1.f / kLanes);
  casebook::check(cudaMemcpy(turns, shares.data(), shares.size() * sizeof(float), cudaMemcpyHostToDevice));
  cublasHandle_t blas = nullptr;
  check(cublasCreate(&blas));
  const float one = 1.f, zero = 0.f;

  auto due = casebook::Clock::now();
  for (int report = 0; report < kReports; ++report) {
    for (int lane = 0; lane < kJunctions * kLanes; ++lane) detectors[lane] = (lane * 7 + report) % 23;
    std::this_thread::sleep_until(due += std::chrono::milliseconds(15));
    const casebook::Step step;
    cudaMemcpyAsync(waiting, detectors, kJunctions * kLanes * sizeof(float), cudaMemcpyHostToDevice);
    admit<<<kJunctions, kCells>>>(waiting, released);
    if (fixed) {
      check(cublasSgemmStridedBatched(blas, CUBLAS_OP_N, CUBLAS_OP_N, kLanes, kTimings, kLanes, &one, turns, kLanes,
                                      kLanes * kLanes, released, kLanes, kCells, &zero, queues, kLanes, kCells,
                                      kJunctions));
    } else {
      for (int j = 0; j < kJunctions; ++j) {
        const float *shares_here = turns + j * kLanes * kLanes, *cars = released + j * kCells;
        check(cublasSgemm(blas, CUBLAS_OP_N, CUBLAS_OP_N, kLanes, kTimings, kLanes, &one,           // the fault
                          shares_here, kLanes, cars, kLanes, &zero, queues + j * kCells, kLanes));  // the fault
      }
    }
    longest_queue<<<kJunctions, kCells>>>(queues, longest);
    casebook::check(cudaMemcpy(forecast, longest, kJunctions * kTimings * sizeof(float), cudaMemcpyDeviceToHost));
  }
  std::printf("the first junction takes timing %td\n", std::min_element(forecast, forecast + kTimings) - forecast);
  return casebook::report(12);
}

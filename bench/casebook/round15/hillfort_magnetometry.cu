// Finds buried ditches and hearths from a magnetometer survey, one grid square at a time, by Landweber iteration.
#include <cublas_v2.h>
#include <nvtx3/nvToolsExt.h>

#include "casebook.cuh"

constexpr int kSide = 128, kCells = kSide * kSide, kSquares = 50, kSweeps = 32;
constexpr size_t kBytes = kCells * sizeof(float);

__global__ void dipole_responses(float* response) {
  const int reading = blockIdx.x * blockDim.x + threadIdx.x, cell = blockIdx.y;
  const float east = reading % kSide - cell % kSide, north = reading / kSide - cell / kSide;
  const float nearness = 2 * rsqrtf(east * east + north * north + 4);
  response[size_t{kCells} * cell + reading] = nearness * nearness * nearness;
}

void check_blas(cublasStatus_t status) { casebook::require(status == CUBLAS_STATUS_SUCCESS, "cuBLAS failed."); }

int main(int argc, char** argv) {
  casebook::begin(argc, argv);
  float* survey = casebook::pinned_array<float>(kSquares * kCells);
  float* plans = casebook::pinned_array<float>(kSquares * kCells);
  for (int i = 0; i < kSquares * kCells; ++i) survey[i] = (i % kSide + i / kSide) % 37 < 4 ? 6.0f : 0.2f;
  float* response = casebook::device_array<float>(size_t{kCells} * kCells);
  float* readings = casebook::device_array<float>(kCells);
  float* misfit = casebook::device_array<float>(kCells);
  float* soil = casebook::device_array<float>(kCells);
  cublasHandle_t blas;
  check_blas(cublasCreate(&blas));
  nvtxRangePushA("build model");
  dipole_responses<<<dim3(kCells / 256, kCells), 256>>>(response);
  casebook::check(cudaDeviceSynchronize());
  nvtxRangePop();

  const float one = 1, minus_one = -1, rate = 1e-3f;  // the matrix's norm is about 25, so this converges
  for (int square = 0; square < kSquares; ++square) {
    const casebook::Step step;
    nvtxRangePushA("square");
    casebook::check(cudaMemcpyAsync(readings, survey + square * kCells, kBytes, cudaMemcpyHostToDevice));
    casebook::check(cudaMemsetAsync(soil, 0, kBytes));
    for (int sweep = 0; sweep < kSweeps; ++sweep) {
      check_blas(cublasScopy(blas, kCells, readings, 1, misfit, 1));
      check_blas(
          cublasSgemv(blas, CUBLAS_OP_N, kCells, kCells, &minus_one, response, kCells, soil, 1, &one, misfit, 1));
      check_blas(cublasSgemv(blas, CUBLAS_OP_T, kCells, kCells, &rate, response, kCells, misfit, 1, &one, soil, 1));
    }
    casebook::check(cudaMemcpy(plans + square * kCells, soil, kBytes, cudaMemcpyDeviceToHost));
    nvtxRangePop();
  }
  std::fprintf(stderr, "Magnetisation at the first peg %.3f\n", plans[0]);
  return casebook::report(2);
}

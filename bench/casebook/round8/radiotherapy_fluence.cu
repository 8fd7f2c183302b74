// Adapts a radiotherapy plan to each day's anatomy: works out every beamlet's dose, then fits the beamlets' weights.
#include <cublas_v2.h>

#include "casebook.cuh"

constexpr int kSide = 256, kVoxels = kSide * kSide, kAngles = 32, kLeaves = 128, kBeamlets = kAngles * kLeaves;
constexpr int kFractions = 48, kIterations = 32;

__global__ void deposit(float attenuation, float* influence) {
  const int beamlet = blockIdx.x;
  float sine, cosine;
  sincospif(2.f * (beamlet / kLeaves) / kAngles, &sine, &cosine);
  for (int voxel = threadIdx.x; voxel < kVoxels; voxel += blockDim.x) {
    const float x = voxel % kSide - kSide / 2, y = voxel / kSide - kSide / 2;
    const float aside = x * cosine + y * sine - (beamlet % kLeaves - kLeaves / 2), depth = y * cosine - x * sine;
    influence[beamlet * kVoxels + voxel] = __expf(-0.2f * aside * aside - attenuation * (depth + kSide));
  }
}

__global__ void subtract_prescription(float shift, float* dose) {
  const int voxel = blockIdx.x * 256 + threadIdx.x;
  const bool tumour = hypotf(voxel % kSide - kSide / 2 - shift, voxel / kSide - kSide / 2) < 30.f;
  dose[voxel] = tumour ? dose[voxel] - 2.f : fmaxf(dose[voxel] - 0.8f, 0.f);
}

__global__ void descend(const float* slope, float* weights) {
  const int beamlet = blockIdx.x * 256 + threadIdx.x;
  weights[beamlet] = fmaxf(weights[beamlet] - 2e-5f * slope[beamlet], 0.f);
}

void check(cublasStatus_t status) { casebook::require(status == CUBLAS_STATUS_SUCCESS, "cuBLAS failed."); }

int main(int argc, char** argv) {
  casebook::begin(argc, argv);
  float* influence = casebook::device_array<float>(size_t{kVoxels} * kBeamlets);
  float* dose = casebook::device_array<float>(kVoxels);
  float* weights = casebook::device_array<float>(kBeamlets);
  float* slope = casebook::device_array<float>(kBeamlets);
  cublasHandle_t blas = nullptr;
  check(cublasCreate(&blas));
  const float one = 1.f, zero = 0.f;

  float miss = 0.f;
  for (int fraction = 0; fraction < kFractions; ++fraction) {
    const casebook::Step step;
    deposit<<<kBeamlets, 256>>>(0.004f + 1e-5f * fraction, influence);
    for (int iteration = 1; iteration <= kIterations; ++iteration) {
      check(cublasSgemv(blas, CUBLAS_OP_N, kVoxels, kBeamlets, &one, influence, kVoxels, weights, 1, &zero, dose, 1));
      subtract_prescription<<<kVoxels / 256, 256>>>(fraction % 5, dose);
      check(cublasSgemv(blas, CUBLAS_OP_T, kVoxels, kBeamlets, &one, influence, kVoxels, dose, 1, &zero, slope, 1));
      descend<<<kBeamlets / 256, 256>>>(slope, weights);
      if (iteration % 8 != 0) continue;
      check(cublasSnrm2(blas, kVoxels, dose, 1, &miss));
      if (miss < 0.01f) break;
    }
  }
  std::printf("the last plan misses its prescription by %.2f Gy\n", miss / kSide);
  return casebook::report(2);
}

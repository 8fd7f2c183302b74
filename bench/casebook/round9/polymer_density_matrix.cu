// Finds the electron density of a conjugated polymer as its bonds alternate more, by purifying the density matrix.
#include <cublas_v2.h>

#include <utility>

#include "casebook.cuh"

constexpr int kOrbitals = 3072, kEntries = kOrbitals * kOrbitals, kGeometries = 44, kPurifications = 12;

void check(cublasStatus_t status) { casebook::require(status == CUBLAS_STATUS_SUCCESS, "A cuBLAS call failed."); }

// Scales the ring's Hueckel Hamiltonian so that the occupied states lie above one half.
__global__ void first_guess(double* density, double alternation) {
  const int entry = blockIdx.x * blockDim.x + threadIdx.x, row = entry % kOrbitals, column = entry / kOrbitals;
  const int bond = (row + 1) % kOrbitals == column ? row : (column + 1) % kOrbitals == row ? column : -1;
  const double hopping = bond < 0 ? 0 : bond % 2 ? 1 - alternation : 1 + alternation;
  density[entry] = row == column ? 0.5 : hopping / 4;
}

int main(int argc, char** argv) {
  casebook::begin(argc, argv);
  double* density = casebook::device_array<double>(kEntries);
  double* square = casebook::device_array<double>(kEntries);
  double* next = casebook::device_array<double>(kEntries);
  double* bond_order = casebook::pinned_array<double>(1);
  cublasHandle_t blas;
  check(cublasCreate(&blas));
  const auto multiply = [&](double scale, const double* left, const double* right, double keep, double* product) {
    constexpr int n = kOrbitals;
    check(cublasDgemm(blas, CUBLAS_OP_N, CUBLAS_OP_N, n, n, n, &scale, left, n, right, n, &keep, product, n));
  };

  double electrons = 0;
  for (int geometry = 0; geometry < kGeometries; ++geometry) {
    const casebook::Step step;
    first_guess<<<kEntries / 256, 256>>>(density, 0.1 + 0.004 * geometry);
    for (int pass = 0; pass < kPurifications; ++pass) {  // McWeeny's rule: P becomes 3 P^2 - 2 P^3
      multiply(1, density, density, 0, square);
      cudaMemcpyAsync(next, square, kEntries * sizeof(double), cudaMemcpyDeviceToDevice);
      multiply(-2, square, density, 3, next);
      std::swap(density, next);
    }
    cudaMemcpyAsync(bond_order, density + 1, sizeof(double), cudaMemcpyDeviceToHost);
    check(cublasDasum(blas, kOrbitals, density, kOrbitals + 1, &electrons));
    casebook::check(cudaDeviceSynchronize());
  }
  std::printf("%.1f electrons, and the short bonds have order %.3f\n", 2 * electrons, 2 * *bond_order);
  return casebook::report(2);
}

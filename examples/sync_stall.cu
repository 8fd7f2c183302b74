// sync-stall: the host reads a result after every step, so the GPU is idle while it prepares the next.
// The fix lets the copies queue up, and reads the results at the end.
#include <chrono>

#include "example.cuh"

// Stands for host work that does not depend on the last step's result.
void prepare_step() {
  const auto until = std::chrono::steady_clock::now() + std::chrono::microseconds(300);
  while (std::chrono::steady_clock::now() < until) {
  }
}

int main(int argc, char** argv) {
  const bool fixed = wants_fix(argc, argv);
  constexpr int steps = 100;
  const int grid = full_grid();
  float* values = device_floats(grid * block_size);
  float* residuals = pinned_floats(steps);
  const cudaStream_t stream = new_stream();

  for (int step = 0; step < steps; ++step) {
    const Range range("step");
    prepare_step();
    relax<<<grid, block_size, 0, stream>>>(values, 50000);
    check(cudaMemcpyAsync(&residuals[step], values, sizeof(float), cudaMemcpyDeviceToHost, stream));
    if (!fixed) check(cudaStreamSynchronize(stream));  // the fault
  }
  check(cudaStreamSynchronize(stream));
  std::printf("last residual: %g\n", residuals[steps - 1]);
}

// alloc-stall: scratch memory is allocated and released in the loop, and cudaFree waits for the GPU.
// The fix takes it from the stream's pool.
#include "example.cuh"

int main(int argc, char** argv) {
  const bool fixed = wants_fix(argc, argv);
  constexpr size_t scratch_bytes = 64 << 20;
  const int grid = full_grid();
  const cudaStream_t stream = new_stream();

  for (int step = 0; step < 100; ++step) {
    const Range range("step");
    float* scratch = nullptr;
    check(fixed ? cudaMallocAsync(&scratch, scratch_bytes, stream) : cudaMalloc(&scratch, scratch_bytes));  // the fault
    relax<<<grid, block_size, 0, stream>>>(scratch, 20000);
    check(fixed ? cudaFreeAsync(scratch, stream) : cudaFree(scratch));  // the fault
  }
  check(cudaStreamSynchronize(stream));
}

// pageable-copy: a download into ordinary memory holds the host until it is done, so the streams take turns.
// The fix pins the memory.
#include "example.cuh"

int main(int argc, char** argv) {
  const bool fixed = wants_fix(argc, argv);
  constexpr int stream_count = 4;
  constexpr size_t count = 2 << 20;
  constexpr size_t bytes = count * sizeof(float);
  const int grid = full_grid();
  cudaStream_t streams[stream_count];
  float* values[stream_count];
  float* results[stream_count];
  for (int part = 0; part < stream_count; ++part) {
    streams[part] = new_stream();
    values[part] = device_floats(count);
    results[part] = fixed ? pinned_floats(count) : new float[count]();
  }

  for (int step = 0; step < 20; ++step) {
    const Range range("step");
    for (int part = 0; part < stream_count; ++part) {
      const cudaStream_t stream = streams[part];
      relax<<<grid, block_size, 0, stream>>>(values[part], 60000);
      check(cudaMemcpyAsync(results[part], values[part], bytes, cudaMemcpyDefault, stream));  // the fault
    }
    check(cudaDeviceSynchronize());
  }
}

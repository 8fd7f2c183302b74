// Compiled to a cubin, for its sizes. `step` is the kernel that the stand-in driver launches.
__global__ void step(float* data) {
  float values[100];
  for (int index = 0; index < 100; ++index) values[index] = data[index] * 2;
  data[0] = values[threadIdx.x];
}

extern "C" __global__ void plain(float* data) { data[0] = 1; }

// Traced alone before the cases, so that the tracer measures its own cost on an idle GPU.

__global__ void nothing() {}

int main() {
  for (int i = 0; i < 100; ++i) nothing<<<1, 32>>>();
  return cudaDeviceSynchronize() != cudaSuccess;
}

// A loop of 400 steps that loses 4 MiB in each, in one of several ways. Usage: leaks WAY
#include <cuda.h>

#include <cstdlib>
#include <string>

constexpr std::size_t lost_bytes = 4 << 20;
void* volatile latest = nullptr;

__global__ void advance(float* state) {
  float value = state[threadIdx.x];
  for (int round = 0; round < 40000; ++round) value = value * value + 0.25f;
  state[threadIdx.x] = value;
}

// find_leaks.py expects the line that ends in the way's name.
void lose(const std::string& way, int step) {
  void* block = nullptr;
  CUmemGenericAllocationHandle handle = 0;
  CUdeviceptr address = 0;
  const CUmemAllocationProp on_device{.type = CU_MEM_ALLOCATION_TYPE_PINNED, .location = {CU_MEM_LOCATION_TYPE_DEVICE}};
  if (way == "device") cudaMalloc(&block, lost_bytes);          // device
  if (way == "pinned") cudaMallocHost(&block, lost_bytes);      // pinned
  if (way == "managed") cudaMallocManaged(&block, lost_bytes);  // managed
  if (way == "pool") cudaMallocAsync(&block, lost_bytes, 0);    // pool
  if (way == "heap") block = std::malloc(lost_bytes);           // heap
  if (way == "warm-up" && step < 100) cudaMalloc(&block, lost_bytes);
  if (way == "mapped") {
    cuMemAddressReserve(&address, lost_bytes, 0, 0, 0);
    cuMemCreate(&handle, lost_bytes, &on_device, 0);
    cuMemMap(address, lost_bytes, 0, handle, 0);
    const CUmemAccessDesc access{on_device.location, CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
    cuMemSetAccess(address, lost_bytes, &access, 1);  // mapped
  }
  latest = block;
}

int main(int argc, char** argv) {
  float* state = nullptr;
  cudaMalloc(&state, 1 << 20);
  for (int step = 0; step < 400; ++step) {
    advance<<<4224, 256>>>(state);
    lose(argc > 1 ? argv[1] : "", step);
    cudaDeviceSynchronize();
  }
  return cudaGetLastError() == cudaSuccess ? 0 : 1;
}

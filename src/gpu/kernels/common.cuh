#pragma once

#include <cstdint>

#include "gpu/kernels/arguments.hpp"

namespace dispatchprobe::device {

template <typename Value>
__device__ inline Value* at(std::uint64_t address) {
  return reinterpret_cast<Value*>(address);
}

__device__ inline std::uint64_t now_ns() {
  std::uint64_t time = 0;
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(time));
  return time;
}

// The driver can step this clock back. The unsigned difference is then huge, so the wait ends rather than hangs.
__device__ inline void spin_for(std::uint64_t duration_ns) {
  if (duration_ns == 0) return;
  const std::uint64_t start = now_ns();
  while (now_ns() - start < duration_ns) {
  }
}

__device__ inline bool holds(std::uint64_t flag, std::uint32_t mask) {
  return (*at<volatile std::uint32_t>(flag) & mask) != 0;
}

__device__ inline void report(std::uint64_t address, Status status) { *at<volatile Status>(address) = status; }

__device__ inline std::uint64_t grid_thread() { return std::uint64_t{blockIdx.x} * blockDim.x + threadIdx.x; }
__device__ inline std::uint64_t grid_threads() { return std::uint64_t{gridDim.x} * blockDim.x; }

// True in one thread of the last block to get here, which then sees every block's writes. It resets the count.
__device__ inline bool finishes_grid(std::uint32_t* blocks_done) {
  __threadfence();
  __syncthreads();
  if (threadIdx.x != 0 || atomicInc(blocks_done, gridDim.x - 1) != gridDim.x - 1) return false;
  __threadfence();
  return true;
}

// The grid's whole warps. A block smaller than a warp counts as one; threads past a block's last whole warp sit out.
struct Warps {
  std::uint32_t lanes = min(blockDim.x, 32U);
  std::uint32_t lane = threadIdx.x % lanes;
  std::uint32_t in_block = blockDim.x / lanes;
  std::uint64_t count = std::uint64_t{gridDim.x} * in_block;
  std::uint64_t mine =
      threadIdx.x / lanes < in_block ? std::uint64_t{threadIdx.x / lanes} * gridDim.x + blockIdx.x : ~0ULL;
};

}  // namespace dispatchprobe::device

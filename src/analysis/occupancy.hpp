#pragma once

#include <cstdint>
#include <optional>

#include "model/trace.hpp"

namespace dispatchprobe::analysis {

enum class Limiter : std::uint8_t { warps, registers, shared_memory, block_count };
constexpr auto enum_names(Limiter /*tag*/) { return spelt("warps", "registers", "shared memory", "block size"); }

// How much of a kernel one SM can hold at once.
struct Residency {
  int blocks = 0;
  double occupancy = 0;  // resident warps over the most that an SM holds
  Limiter limiter = Limiter::warps;
};

// 0 where the recording lacks them. Doubles, since three 32-bit factors overflow any integer.
double blocks_of(const KernelShape& shape);
double threads_of(const KernelShape& shape);

// The SMs that the kernel may use: its green context's, or the GPU's. 0 where the recording lacks them.
inline int sms_for(const KernelShape& shape, const Gpu& gpu) {
  return shape.sm_limit > 0 ? shape.sm_limit : gpu.sm_count.value_or(0);
}

// By NVIDIA's calculator. Nothing for an unknown device, a fact that the recording lacks, or another vendor's GPU.
std::optional<Residency> residency_of(const KernelShape& shape, const Gpu& gpu);

}  // namespace dispatchprobe::analysis

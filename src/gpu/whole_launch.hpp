#pragma once

#include <cstdint>

#include "model/plan.hpp"

// How a spinning kernel stands in for a real one, of which a tracer gave the duration of the whole launch.
namespace dispatchprobe::gpu {

// Our kernel has few registers. With this much shared memory, no more of its blocks fit on an SM than the real one's.
std::uint32_t shared_bytes_for_registers(const Kernel& kernel, const Gpu& gpu);

// The kernel with each block's duration, and a grid of no more waves than can be timed, so that it lasts as long.
Kernel share_out_duration(Kernel kernel, std::uint32_t resident_blocks, Nanos launch_floor);

}  // namespace dispatchprobe::gpu

#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "model/machine.hpp"
#include "model/plan.hpp"

namespace dispatchprobe::workload {

// What no CUDA GPU exceeds.
inline constexpr std::uint32_t most_block_threads = 1024;
inline constexpr std::uint32_t most_grid_blocks = 0x7FFFFFFF;

// Ours. They keep a run to seconds, and a kernel under the 2 s after which Windows resets a display GPU.
inline constexpr std::uint64_t most_steps = 200'000;
inline constexpr std::uint64_t most_steps_run = 2'000'000;  // with every turn of every loop
inline constexpr std::uint64_t most_slices = 2'000'000;     // a tile counts once a row
inline constexpr std::uint64_t most_streams = 256;
inline constexpr std::uint64_t most_threads = 256;
inline constexpr std::uint64_t most_thread_stream_pairs = 1024;
inline constexpr std::uint64_t most_buffers = 4096;
inline constexpr std::uint64_t most_loop_turns = 100'000;
inline constexpr std::uint64_t most_tree_nodes = 20'000'000;
inline constexpr std::uint32_t most_tree_depth = 1000;
inline constexpr std::uint32_t most_arithmetic_rounds = 100'000;
inline constexpr std::uint64_t most_buffer_bytes = 1024 * gibibyte;
inline constexpr Nanos longest_step = second;
inline constexpr Nanos longest_pass = 60 * second;

struct Room {
  Gpu gpu;
  std::uint64_t free_device_bytes = 0;
  std::optional<std::uint64_t> free_host_bytes;
};

// Why a sound plan asks for more than this machine has, with the limit.
std::optional<std::string> find_misfit(const Plan& plan, const Room& room);

}  // namespace dispatchprobe::workload

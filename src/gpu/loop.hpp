#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "gpu/commands.hpp"
#include "model/trial.hpp"

namespace dispatchprobe::gpu {

// Issues the threads' steps turns + 1 times, and gives the time from each turn's end to the next one's. The threads
// meet after each turn, but wait for the GPU only where their steps do, so the host runs ahead as a real loop's would.
std::vector<PassTimes> time_loop(Context& context, std::span<command::Thread> threads, std::uint32_t first_pass,
                                 std::uint32_t turns);

}  // namespace dispatchprobe::gpu

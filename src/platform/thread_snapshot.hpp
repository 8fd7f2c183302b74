#pragma once

#include <cstdint>
#include <vector>

#include "model/units.hpp"

// The half of ThreadSampler that touches the thread.
namespace dispatchprobe::platform {

struct ThreadSnapshot {
  Nanos time = 0;                        // steady_time, while it was halted
  std::vector<std::uint64_t> registers;  // in DWARF's order
  std::uint64_t instruction = 0;
  std::uint64_t stack_start = 0;
  std::vector<std::uint64_t> stack;

  // It was in a wait whose time limit starts over with each halt, so it must be left alone until it moves on.
  bool wait_restarted = false;
};

// Returns 0, or the error number.
int take_snapshot(std::int64_t process, std::int64_t thread, ThreadSnapshot& snapshot);

// Whether the thread is asleep where the snapshot found it.
bool still_waits(std::int64_t process, std::int64_t thread, const ThreadSnapshot& snapshot);

}  // namespace dispatchprobe::platform

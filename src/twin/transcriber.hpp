#pragma once

#include <string>
#include <vector>

#include "twin/excerpt.hpp"
#include "twin/work.hpp"

namespace dispatchprobe::twin {

struct Transcript {
  Plan plan;
  std::vector<std::string> names;  // of its kernels, by tag
  std::uint64_t stand_ins = 0;     // copies and memsets that became timed kernels
  std::uint64_t crowded = 0;       // kernels that were cut down for sharing the SMs
  Nanos host_work_ns = 0;
  Nanos long_calls_ns = 0;          // the part of that which stands for CUDA calls
  std::uint64_t unknown_waits = 0;  // whose stream or event the recording does not name
};

// Follows the excerpt's calls in order, and writes down a step for each that issues, orders or waits.
Transcript transcribe(const analysis::Graph& graph, const Excerpt& excerpt, Pace pace);

}  // namespace dispatchprobe::twin

#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/units.hpp"

namespace dispatchprobe::analysis {

// Overrides of the window. With none set, the analysis finds the steady part by itself.
struct Options {
  std::string range;          // each range of this name is an iteration
  std::optional<Nanos> from;  // from the recording's start
  std::optional<Nanos> to;
  bool whole = false;
  std::optional<Nanos> phase;              // the phase that is nearest to this time is described
  bool picture = false;                    // also make Report::picture, for the HTML report
  std::vector<std::string> communication;  // kernels with any of these in their name communicate, as NCCL's do
};

}  // namespace dispatchprobe::analysis

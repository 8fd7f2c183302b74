#pragma once

#include <optional>
#include <string>

#include "base/units.hpp"

namespace dispatchprobe::analysis {

// Overrides of the window. With none set, the analysis finds the steady part by itself.
struct Options {
  std::string range;          // each range of this name is an iteration
  std::optional<Nanos> from;  // from the recording's start
  std::optional<Nanos> to;
  bool whole = false;
  bool picture = false;  // also make Report::picture, for the HTML report
};

}  // namespace dispatchprobe::analysis

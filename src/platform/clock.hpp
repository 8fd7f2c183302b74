#pragma once

#include <chrono>

#include "base/units.hpp"

namespace dispatchprobe::platform {

// The same in every process of a machine, and never set back.
inline Nanos steady_time() {
  return std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count();
}

}  // namespace dispatchprobe::platform

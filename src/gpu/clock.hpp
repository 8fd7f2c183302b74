#pragma once

#include <chrono>

#include "model/units.hpp"

namespace dispatchprobe::gpu {

inline Nanos host_now() {
  return std::chrono::duration_cast<std::chrono::nanoseconds>(std::chrono::steady_clock::now().time_since_epoch())
      .count();
}

}  // namespace dispatchprobe::gpu

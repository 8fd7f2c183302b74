#pragma once

#include <string>
#include <utility>

#include "base/error.hpp"

namespace dispatchprobe::record {

inline constexpr const char* cupti_variable = "DISPATCHPROBE_CUPTI";
inline constexpr std::pair oldest_gpu_of_cupti_13{7, 5};  // its compute capability

// CUPTI is missing, does not fit the driver, or is taken. The message says which and what to do, in whole sentences,
// so it also serves as a report's warning.
struct CuptiUnavailable : RunFailed {
  explicit CuptiUnavailable(const std::string& message) : RunFailed(message) {}
};

}  // namespace dispatchprobe::record

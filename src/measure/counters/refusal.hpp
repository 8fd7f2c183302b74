#pragma once

#include <cstdint>
#include <string>

#include "base/error.hpp"

namespace dispatchprobe::measure {

enum class CounterLack : std::uint8_t {
  privilege,
  in_use,   // DCGM or another profiler holds them
  library,  // CUPTI is missing or too old, or has no libnvperf_host
  old_gpu,
  mig,
  unsupported,  // a virtual GPU, confidential computing and the like
  no_gpu,       // the one asked for is not to be seen
  which_gpu,    // none was named, and there are several
  failed,
};

// The counters cannot be read. The message says why and what to do, in whole sentences.
struct CountersRefused : RunFailed {
  CountersRefused(CounterLack why, const std::string& message) : RunFailed(message), lack(why) {}

  // For a report that goes on without them.
  std::string warning() const { return std::string("Counters could not be read. ") + what(); }

  CounterLack lack;
};

}  // namespace dispatchprobe::measure

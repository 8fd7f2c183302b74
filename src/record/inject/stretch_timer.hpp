#pragma once

#include <cstdint>

#include "record/translator.hpp"

namespace dispatchprobe::record {

// Chooses one stretch of a Python program to run with no GPU records, so that its steps show what recording costs it.
// That cost is many times a C++ loop's, and matters only where the host is the limit.
class StretchTimer {
 public:
  // Whether GPU records should be off now. Call it each time that records have been saved.
  bool wants_records_off(Nanos now, Nanos cpu_time, const Sightings& seen);

 private:
  Nanos last_time_ = 0;
  std::uint64_t last_launches_ = 0;
  std::uint64_t last_loads_ = 0;
  std::uint64_t last_graph_calls_ = 0;
  Nanos last_busy_time_ = 0;
  Nanos steady_since_ = 0;
  Nanos cpu_time_then_ = 0;
  Nanos off_since_ = 0;  // 0 until the stretch begins
  bool is_over_ = false;
};

}  // namespace dispatchprobe::record

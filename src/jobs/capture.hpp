#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>

#include "jobs/output.hpp"
#include "record/injection_settings.hpp"

namespace dispatchprobe::jobs {

struct CaptureRequest {
  std::int64_t process = 0;
  record::CaptureOptions capture{.duration = 5 * second};
  std::filesystem::path recording;  // empty: it is not kept
  Output output;
  std::optional<Nanos> counter_interval;  // if set, counters are sampled
};

// Records a process that is in standby, and prints the report. A request to stop ends the capture early.
// Throws BadInput and RunFailed.
void capture_process(const CaptureRequest& request);

}  // namespace dispatchprobe::jobs

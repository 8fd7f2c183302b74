#pragma once

#include <optional>
#include <string>
#include <vector>

#include "jobs/output.hpp"
#include "measure/calibration.hpp"
#include "record/injection_settings.hpp"
#include "tracing/recordings.hpp"

namespace dispatchprobe::jobs {

struct TraceRequest {
  std::vector<std::string> command;
  record::CaptureOptions capture;
  measure::Calibration calibration = measure::Calibration::recent;
  std::optional<tracing::RankedPath> recording;
  std::optional<tracing::RankedPath>
      report;  // else it goes to standard error, which leaves the program's output as it is
  Output output;
  bool tries = false;
  std::optional<Nanos> counter_interval;  // if set, counters are sampled
};

// Runs the program, reports when the capture ends, and returns the program's status once it has ended.
// Throws BadInput, but only before the program has started.
int trace_program(const TraceRequest& request);

// Runs it with the library loaded and nothing recorded, and returns its status. Throws BadInput likewise.
int run_in_standby(const std::vector<std::string>& command);

}  // namespace dispatchprobe::jobs

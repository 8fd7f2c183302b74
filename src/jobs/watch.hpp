#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>

#include "jobs/output.hpp"

namespace dispatchprobe::jobs {

struct WatchRequest {
  std::optional<std::int64_t> pid;
  Nanos interval = second;
  std::optional<Nanos> duration;
  bool counters = false;
  Output output;
  std::filesystem::path output_file;
};

// Samples the machine until the time is up, the user stops it, or its reader leaves. It answers interrupts itself.
void watch_machine(const WatchRequest& request);

}  // namespace dispatchprobe::jobs

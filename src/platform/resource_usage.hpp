#pragma once

#include <cstdint>
#include <optional>

#include "base/units.hpp"

// Counters that the system keeps anyway. Each is absent where it does not, or where the process has gone.
namespace dispatchprobe::platform {

struct ProcessUsage {
  std::optional<double> cpu_seconds;
  std::optional<double> resident_bytes;
  std::optional<double> bytes_read;  // from storage, not from its cache
  std::optional<double> bytes_written;
};

struct MachineUsage {
  std::optional<double> busy_seconds;  // the mean over its cores
  std::optional<double> bytes_read;
  std::optional<double> bytes_written;
};

ProcessUsage process_usage(std::int64_t process);
MachineUsage machine_usage();
std::optional<double> installed_memory();  // bytes

// The time that a thread has spent ready to run, waiting for a core.
std::optional<double> seconds_waited_for_core(std::int64_t process, std::int64_t thread);

}  // namespace dispatchprobe::platform

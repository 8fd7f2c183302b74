#include <fmt/core.h>
#include <unistd.h>

#include <fstream>
#include <string>
#include <string_view>

#include "platform/activity.hpp"
#include "platform/resource_usage.hpp"

namespace dispatchprobe::platform {
namespace {

// From a file of "key number" pairs.
std::optional<double> counter_named(const std::string& path, std::string_view key, double unit = 1) {
  std::ifstream file(path);
  std::string name;
  for (double value = 0; file >> name >> value;) {
    if (name == key) return value * unit;
  }
  return std::nullopt;
}

std::optional<double> second_counter(const std::string& path, double unit) {
  double first = 0;
  double value = 0;
  if (std::ifstream(path) >> first >> value) return value * unit;
  return std::nullopt;
}

std::optional<double> cpu_seconds_of(std::int64_t process) {
  const auto used = process_cpu_time(process);
  return used ? std::optional(static_cast<double>(*used) / second) : std::nullopt;
}

std::optional<double> machine_busy_seconds() {
  std::string label;
  double user = 0;
  double nice = 0;
  double system = 0;
  if (!(std::ifstream("/proc/stat") >> label >> user >> nice >> system)) return std::nullopt;
  if (user + nice + system == 0) return std::nullopt;  // sandboxes such as gVisor do not count
  return (user + nice + system) / static_cast<double>(sysconf(_SC_CLK_TCK) * sysconf(_SC_NPROCESSORS_ONLN));
}

// A process that is exiting has given up its memory, and reads as 0.
std::optional<double> resident_bytes(const std::string& folder) {
  const auto bytes = second_counter(folder + "statm", static_cast<double>(sysconf(_SC_PAGESIZE)));
  return bytes > 0 ? bytes : std::nullopt;
}

}  // namespace

ProcessUsage process_usage(std::int64_t process) {
  const std::string folder = fmt::format("/proc/{}/", process);
  return {.cpu_seconds = cpu_seconds_of(process),
          .resident_bytes = resident_bytes(folder),
          .bytes_read = counter_named(folder + "io", "read_bytes:"),
          .bytes_written = counter_named(folder + "io", "write_bytes:")};
}

MachineUsage machine_usage() {
  return {.busy_seconds = machine_busy_seconds(),
          .bytes_read = counter_named("/proc/vmstat", "pgpgin", kibibyte),
          .bytes_written = counter_named("/proc/vmstat", "pgpgout", kibibyte)};
}

std::optional<double> installed_memory() {
  const auto pages = static_cast<double>(sysconf(_SC_PHYS_PAGES));
  return pages > 0 ? std::optional(pages * static_cast<double>(sysconf(_SC_PAGESIZE))) : std::nullopt;
}

std::optional<double> seconds_waited_for_core(std::int64_t process, std::int64_t thread) {
  return second_counter(fmt::format("/proc/{}/task/{}/schedstat", process, thread), 1.0 / second);
}

}  // namespace dispatchprobe::platform

#include <array>
#include <cstdint>
#include <fstream>
#include <optional>
#include <sstream>

#include "platform/device_usage.hpp"

namespace dispatchprobe::platform {
namespace {

template <std::size_t Count>
std::optional<std::array<double, Count>> leading_counters(std::istream& line) {
  std::array<double, Count> counters{};
  for (double& counter : counters) {
    std::uint64_t whole = 0;
    if (!(line >> whole)) return std::nullopt;
    counter = static_cast<double>(whole);
  }
  return counters;
}

}  // namespace

// The fields are in the kernel's Documentation/admin-guide/iostats.rst.
std::map<std::string, DiskUsage> disk_usage(const std::filesystem::path& root) {
  constexpr double sector_bytes = 512;
  std::map<std::string, DiskUsage> disks;
  std::ifstream file(root / "proc/diskstats");
  for (std::string line; std::getline(file, line);) {
    std::istringstream words(line);
    std::string name;
    words >> name >> name >> name;  // after two device numbers
    const auto counters = leading_counters<11>(words);
    if (!counters || name.starts_with("loop")) continue;
    const auto [reads, merged_reads, sectors_read, read_ms, writes, merged_writes, sectors_written, write_ms, under_way,
                busy_ms, queued_ms] = *counters;
    std::error_code ignored;
    if (reads + writes == 0 || !std::filesystem::exists(root / "sys/block" / name, ignored)) continue;
    disks[name] = {.bytes_read = sectors_read * sector_bytes,
                   .bytes_written = sectors_written * sector_bytes,
                   .operations = reads + writes,
                   .operation_seconds = (read_ms + write_ms) / 1000,
                   .busy_seconds = busy_ms / 1000,
                   .queued_seconds = queued_ms / 1000};
  }
  return disks;
}

// "  eth0: " and then eight counters of what was received, bytes first, and eight of what was sent.
std::map<std::string, NetworkUsage> network_usage(const std::filesystem::path& root) {
  std::map<std::string, NetworkUsage> devices;
  std::ifstream file(root / "proc/net/dev");
  for (std::string line; std::getline(file, line);) {
    std::istringstream words(line);
    std::string name;
    std::getline(words >> std::ws, name, ':');
    const auto counters = leading_counters<9>(words);
    if (!counters || name == "lo" || counters->front() + counters->back() == 0) continue;
    devices[name] = {counters->front(), counters->back()};
  }
  return devices;
}

}  // namespace dispatchprobe::platform

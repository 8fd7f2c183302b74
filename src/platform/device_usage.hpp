#pragma once

#include <filesystem>
#include <map>
#include <string>

// Totals since the machine started, for each disk and network device that has been used. Windows gives none.
// `root` is where the system's own files are looked for.
namespace dispatchprobe::platform {

struct DiskUsage {
  double bytes_read = 0;
  double bytes_written = 0;
  double operations = 0;         // reads and writes that have finished
  double operation_seconds = 0;  // what they took, in the queue and on the disk
  double busy_seconds = 0;       // with any operation under way
  double queued_seconds = 0;     // the same, times the number under way
};

struct NetworkUsage {
  double bytes_received = 0;
  double bytes_sent = 0;
};

// Whole disks only: partitions and loop devices would count the same bytes again.
std::map<std::string, DiskUsage> disk_usage(const std::filesystem::path& root = "/");
std::map<std::string, NetworkUsage> network_usage(const std::filesystem::path& root = "/");  // less the loopback

}  // namespace dispatchprobe::platform

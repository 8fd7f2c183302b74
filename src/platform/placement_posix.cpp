#include <unistd.h>

#include <algorithm>
#include <fstream>
#include <sstream>

#include "base/text.hpp"
#include "platform/placement.hpp"

namespace dispatchprobe::platform {
namespace {

// What follows `prefix` on the first line that holds it.
std::string rest_of_line(const std::filesystem::path& path, std::string_view prefix = {}) {
  std::ifstream file(path);
  for (std::string line; std::getline(file, line);) {
    if (const auto at = line.find(prefix); at != std::string::npos) return line.substr(at + prefix.size());
  }
  return {};
}

// 0-3,8
std::set<int> cores_listed(const std::string& list) {
  std::set<int> cores;
  std::istringstream text(list);
  for (int first = 0; text >> first; text.ignore()) {
    int last = first;
    if (text.peek() == '-') text.ignore() >> last;
    for (int core = first; core <= last; ++core) cores.insert(core);
  }
  return cores;
}

// Version 2 of control groups writes "max 100000" for no limit, and version 1 a quota of -1.
std::optional<double> quota_of_group(const std::filesystem::path& group) {
  std::istringstream text(rest_of_line(group / "cpu.max") + " " + rest_of_line(group / "cpu.cfs_quota_us") + " " +
                          rest_of_line(group / "cpu.cfs_period_us"));
  double quota = 0;
  double period = 0;
  if (text >> quota >> period && quota > 0 && period > 0) return quota / period;
  return std::nullopt;
}

}  // namespace

std::string host_name() {
  std::array<char, 256> name{};
  gethostname(name.data(), name.size() - 1);
  return printable(name.data());
}

std::set<int> allowed_cores(const std::filesystem::path& root) {
  return cores_listed(rest_of_line(root / "proc/self/status", "Cpus_allowed_list:"));
}

std::set<int> cores_near_device(const std::string& pci_address, const std::filesystem::path& root) {
  const auto device = root / "sys/bus/pci/devices" / pci_address;
  if (rest_of_line(device / "numa_node").starts_with('-')) return {};
  return cores_listed(rest_of_line(device / "local_cpulist"));
}

std::optional<double> cpu_quota(const std::filesystem::path& root) {
  std::optional<double> tightest;
  for (const auto& [controller, mount] : {std::pair{"0::", ""}, {":cpu,cpuacct:", "cpu"}, {":cpu:", "cpu"}}) {
    // A container sees its own group at the mount's top, whatever path it is given.
    std::filesystem::path group = rest_of_line(root / "proc/self/cgroup", controller);
    for (group = group.relative_path();; group = group.parent_path()) {
      if (const auto quota = quota_of_group(root / "sys/fs/cgroup" / mount / group))
        tightest = std::min(*quota, tightest.value_or(*quota));
      if (group.empty()) break;
    }
  }
  return tightest;
}

std::optional<bool> hardware_scheduling(const std::array<char, 8>& /*luid*/) { return std::nullopt; }

}  // namespace dispatchprobe::platform

#pragma once

#include <array>
#include <filesystem>
#include <optional>
#include <set>
#include <string>

// Where this process and its GPUs sit. `root` is where the system's own files are looked for.
namespace dispatchprobe::platform {

std::string host_name();

// The cores that this process may run on. Empty where the system does not say.
std::set<int> allowed_cores(const std::filesystem::path& root = "/");

// The cores of a PCI device's NUMA node. Empty where it has none. The address is as in 0000:3b:00.0.
std::set<int> cores_near_device(const std::string& pci_address, const std::filesystem::path& root = "/");

// The tightest limit on this process's CPU time, in cores.
std::optional<double> cpu_quota(const std::filesystem::path& root = "/");

// Whether Windows schedules the display adapter of this LUID in hardware. No other system has the notion.
std::optional<bool> hardware_scheduling(const std::array<char, 8>& luid);

}  // namespace dispatchprobe::platform

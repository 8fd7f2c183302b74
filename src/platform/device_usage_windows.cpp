#include "platform/device_usage.hpp"

namespace dispatchprobe::platform {

std::map<std::string, DiskUsage> disk_usage(const std::filesystem::path& /*root*/) { return {}; }
std::map<std::string, NetworkUsage> network_usage(const std::filesystem::path& /*root*/) { return {}; }

}  // namespace dispatchprobe::platform

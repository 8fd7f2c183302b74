#include "model/check_result.hpp"

#include <algorithm>

namespace dispatchprobe {

std::vector<int> CheckResult::checked_gpus() const {
  std::vector<int> gpus;
  for (const ProbeResult& probe : probes) {
    if (probe.gpu && std::ranges::find(gpus, *probe.gpu) == gpus.end()) gpus.push_back(*probe.gpu);
  }
  return gpus;
}

const ProbeResult* CheckResult::find(std::string_view name, std::optional<int> gpu) const {
  const auto found =
      std::ranges::find_if(probes, [&](const ProbeResult& probe) { return probe.gpu == gpu && probe.name == name; });
  return found == probes.end() ? nullptr : &*found;
}

}  // namespace dispatchprobe

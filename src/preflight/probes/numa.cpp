#include <algorithm>

#include "platform/placement.hpp"
#include "preflight/probes/probes.hpp"
#include "preflight/station.hpp"

namespace dispatchprobe::preflight {
namespace {

Measurement measure_numa(Station& station) {
  const std::set<int> near = platform::cores_near_device(station.setup().pci_address);
  const std::set<int> allowed = platform::allowed_cores();
  if (near.empty() || allowed.empty()) return {.lack = "the system gives this GPU no NUMA node"};
  const auto both = std::ranges::count_if(allowed, [&](int core) { return near.contains(core); });
  return {.value = static_cast<double>(both) / static_cast<double>(allowed.size())};
}

Judgement judge_numa(const Measurement& measured, const Subject& /*subject*/) {
  if (*measured.value > 0)
    return {CheckStatus::pass, "The share of this process's cores that are on the GPU's NUMA node."};
  return {CheckStatus::warn, "None of this process's cores is on the GPU's NUMA node."};
}

}  // namespace

Probe numa_probe() {
  return {.name = "numa",
          .role = Role::setting,
          .unit = ProbeUnit::share,
          .better = Better::neither,
          .remedy = "Bind the job to the cores that 'nvidia-smi topo -m' lists for this GPU.",
          .measure = measure_numa,
          .judge = judge_numa};
}

}  // namespace dispatchprobe::preflight

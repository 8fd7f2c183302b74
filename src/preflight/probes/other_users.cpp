#include <fmt/core.h>

#include "base/text.hpp"
#include "preflight/probes/probes.hpp"
#include "preflight/station.hpp"

namespace dispatchprobe::preflight {
namespace {

// It runs before we have a context, so every process counted is another's. NVML's utilization would not do: it
// averages over up to a second, and so shows work that has ended.
Measurement count_other_users(Station& station) {
  const GpuSetup& setup = station.setup();
  if (setup.has_desktop_in_process_list())
    return {.lack = "WDDM lists desktop programs as the GPU's processes, so time-slicing judges sharing"};
  const auto count = station.nvml() ? station.nvml()->compute_processes(setup.uuid, setup.mps) : std::nullopt;
  if (!count) return {.lack = "NVML does not list this GPU's processes"};
  return {.value = *count};
}

Judgement judge_other_users(const Measurement& measured, const Subject& /*subject*/) {
  if (*measured.value == 0) return {CheckStatus::pass, "No other process is seen to hold the GPU."};
  return {CheckStatus::warn, fmt::format("The GPU is held by {}.", counted(static_cast<std::uint64_t>(*measured.value),
                                                                           "other process", "other processes"))};
}

}  // namespace

Probe other_users_probe() {
  return {.name = "other-users",
          .role = Role::finds_users,
          .unit = ProbeUnit::count,
          .better = Better::neither,
          .remedy = "Find them with 'nvidia-smi', or wait for them with --if-busy wait.",
          .measure = count_other_users,
          .judge = judge_other_users};
}

}  // namespace dispatchprobe::preflight

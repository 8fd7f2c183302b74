#include <fmt/core.h>

#include "preflight/probes/probes.hpp"
#include "preflight/station.hpp"

namespace dispatchprobe::preflight {
namespace {

Measurement measure_partition(Station& station) {
  if (!station.gpu().sm_count) return {.lack = "the driver does not count this GPU's SMs"};
  return {.value = *station.gpu().sm_count};
}

// Either is a choice, not a fault. A baseline or a limit catches a smaller share than was meant.
Judgement judge_partition(const Measurement& /*measured*/, const Subject& subject) {
  const GpuSetup& setup = subject.setup;
  return {
      CheckStatus::pass,
      fmt::format("SMs of {}, {} MPS.", setup.mig_profile.empty() ? "a whole GPU" : "MIG instance " + setup.mig_profile,
                  setup.mps ? "through" : "without")};
}

}  // namespace

Probe partition_probe() {
  return {.name = "partition",
          .role = Role::setting,
          .unit = ProbeUnit::count,
          .better = Better::higher,
          .tolerance = 0.05,
          .remedy = "Look at the MIG profile ('nvidia-smi -L') and at CUDA_MPS_ACTIVE_THREAD_PERCENTAGE.",
          .measure = measure_partition,
          .judge = judge_partition};
}

}  // namespace dispatchprobe::preflight

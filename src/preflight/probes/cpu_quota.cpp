#include <algorithm>
#include <thread>

#include "platform/placement.hpp"
#include "preflight/probes/probes.hpp"
#include "preflight/station.hpp"

namespace dispatchprobe::preflight {
namespace {

Measurement measure_cpu_quota(Station& station) {
  const std::size_t allowed = platform::allowed_cores().size();
  const auto cores = static_cast<double>(allowed > 0 ? allowed : std::thread::hardware_concurrency());
  return {.value = std::min(cores, station.survey().cpu_quota.value_or(cores))};
}

// A thread that waits for the GPU spins, so it uses up a core's worth by itself.
Judgement judge_cpu_quota(const Measurement& measured, const Subject& subject) {
  const auto quota = subject.survey.cpu_quota;
  if (!quota || *quota > *measured.value)
    return {CheckStatus::pass, "The cores that this process may use. No quota limits it."};
  if (*quota >= 1) return {CheckStatus::pass, "The CPU quota of this process's control group."};
  return {CheckStatus::warn, "With a quota under one core, the launching thread is stopped in every period."};
}

}  // namespace

Probe cpu_quota_probe() {
  return {.name = "cpu-quota",
          .role = Role::host,
          .unit = ProbeUnit::cores,
          .better = Better::neither,
          .remedy = "Raise the container's or the job's CPU limit to at least one core for each GPU.",
          .measure = measure_cpu_quota,
          .judge = judge_cpu_quota};
}

}  // namespace dispatchprobe::preflight

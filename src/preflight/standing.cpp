#include "preflight/standing.hpp"

#include <algorithm>

#include "preflight/probes/probes.hpp"

namespace dispatchprobe::preflight {

// Its status will not do: --if-busy and a limit both change that.
bool found_users(const CheckResult& result, const ProbeResult& probe) {
  const Probe* known = find_probe(probe.name);
  if (known == nullptr || known->role != Role::finds_users || !probe.gpu || !probe.measured.value) return false;
  return known->judge(probe.measured, subject_in(result.survey, *probe.gpu)).status == CheckStatus::warn;
}

bool was_time_sliced(const CheckResult& result, int gpu) {
  const ProbeResult* probe = result.find("time-slicing", gpu);
  return probe != nullptr && found_users(result, *probe);
}

bool went_unchecked(const CheckResult& result, int gpu) {
  return std::ranges::none_of(result.probes, [&](const ProbeResult& probe) {
    const Probe* known = probe.gpu == gpu && probe.measured.value ? find_probe(probe.name) : nullptr;
    return known != nullptr && known->role == Role::behaviour;
  });
}

std::string why_no_baseline(const CheckResult& result) {
  if (std::ranges::any_of(result.probes, [&](const ProbeResult& probe) { return found_users(result, probe); }))
    return "found a GPU busy";
  if (!result.error.empty() || result.status == CheckStatus::skipped || result.survey.machine.gpus.empty())
    return "did not finish";
  return result.status == CheckStatus::fail ? "failed" : "";
}

}  // namespace dispatchprobe::preflight

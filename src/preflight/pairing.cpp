#include "preflight/pairing.hpp"

#include <algorithm>
#include <set>

#include "preflight/expectations.hpp"

namespace dispatchprobe::preflight {
namespace {

ProbeChange change_between(const ProbeResult& before, const ProbeResult& after) {
  const Probe* probe = find_probe(after.name);
  if (probe == nullptr || before.status == CheckStatus::skipped || after.status == CheckStatus::skipped ||
      !before.measured.value || !after.measured.value) {
    return ProbeChange::unknown;
  }
  const double tolerance = tolerance_of(*probe, before.measured);
  if (times_worse(*after.measured.value, *before.measured.value, probe->better) > 1 + tolerance)
    return ProbeChange::worse;
  if (times_worse(*before.measured.value, *after.measured.value, probe->better) > 1 + tolerance)
    return ProbeChange::better;
  if (probe->better != Better::neither || before.status == after.status) return ProbeChange::same;
  return after.status < before.status ? ProbeChange::better : ProbeChange::worse;
}

}  // namespace

std::vector<ProbePair> pair_probes(const CheckResult& before, const CheckResult& after) {
  const std::vector<int> gpus_before = before.checked_gpus();
  const std::vector<int> gpus_after = after.checked_gpus();
  const auto partner_of = [&](const ProbeResult& probe) -> const ProbeResult* {
    if (!probe.gpu) return after.find(probe.name, std::nullopt);
    const auto place = static_cast<std::size_t>(std::ranges::find(gpus_before, *probe.gpu) - gpus_before.begin());
    return place < gpus_after.size() ? after.find(probe.name, gpus_after[place]) : nullptr;
  };
  std::vector<ProbePair> pairs;
  std::set<const ProbeResult*> paired;
  for (const ProbeResult& probe : before.probes) {
    const ProbeResult* partner = partner_of(probe);
    paired.insert(partner);
    pairs.push_back(partner == nullptr ? ProbePair{probe}
                                       : ProbePair{probe, *partner, change_between(probe, *partner)});
  }
  for (const ProbeResult& probe : after.probes) {
    if (!paired.contains(&probe)) pairs.push_back({.after = probe});
  }
  return pairs;
}

}  // namespace dispatchprobe::preflight

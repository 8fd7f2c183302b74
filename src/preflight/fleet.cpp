#include "preflight/fleet.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "base/statistics.hpp"
#include "base/text.hpp"
#include "base/utc.hpp"
#include "preflight/expectations.hpp"
#include "preflight/latest.hpp"
#include "preflight/lost_gpus.hpp"
#include "preflight/standing.hpp"
#include "preflight/wording.hpp"

namespace dispatchprobe::preflight {
namespace {

constexpr std::size_t fewest_to_compare = 5;  // nodes, or GPUs

struct FleetSample {
  const FiledResult* source;
  const ProbeResult* probe;
};

struct Peers {
  std::set<std::string_view> nodes;
  std::map<const Probe*, std::vector<FleetSample>> samples;  // so in the table's order
};

void add_samples(std::map<std::string, Peers>& groups, const FiledResult& filed) {
  const CheckResult& result = filed.result;
  const std::vector<int> gpus = result.checked_gpus();
  for (const int gpu : gpus) {
    Peers& peers = groups[describe_hardware(result.survey, gpu)];
    peers.nodes.insert(result.node);
    const bool shared = was_time_sliced(result, gpu);
    for (const ProbeResult& probe : result.probes) {
      if (probe.gpu.value_or(gpus.front()) != gpu || !probe.measured.value) continue;
      if (probe.status == CheckStatus::skipped || (shared && probe.gpu)) continue;
      const Probe* known = find_probe(probe.name);
      if (known != nullptr && known->better != Better::neither) peers.samples[known].push_back({&filed, &probe});
    }
  }
}

// An outlier must be both rare among its peers and far enough off to matter.
void add_group(Fleet& fleet, const std::string& hardware, const Peers& peers) {
  constexpr double rare_deviations = 5;
  FleetGroup group{hardware, peers.nodes.size()};
  for (const auto& [probe, samples] : peers.samples) {
    std::vector<double> values;
    values.reserve(samples.size());
    for (const FleetSample& sample : samples) values.push_back(*sample.probe->measured.value);
    const Typical typical = typical_of(std::move(values));
    const FleetNorm& norm = group.norms.emplace_back(
        FleetNorm{std::string(probe->name), probe->unit, samples.size(), typical.median, typical.deviation});
    if (samples.size() < fewest_to_compare) continue;
    group.compared = true;
    for (const auto& [source, result] : samples) {
      const double value = *result->measured.value;
      if (std::abs(value - norm.median) > rare_deviations * norm.deviation &&
          times_worse(value, norm.median, probe->better) > 1 + probe->tolerance) {
        fleet.outliers.push_back({source->result.node, source->file, result->gpu, fleet.groups.size(), norm, value});
      }
    }
  }
  fleet.groups.push_back(std::move(group));
}

std::string reason_for_status(const CheckResult& result) {
  if (!result.error.empty()) return result.error.substr(0, result.error.find('\n'));
  std::vector<int> busy;
  std::vector<int> unchecked;
  for (const int gpu : result.checked_gpus()) {
    const auto found_there = [&](const ProbeResult& probe) { return probe.gpu == gpu && found_users(result, probe); };
    if (went_unchecked(result, gpu))
      (std::ranges::any_of(result.probes, found_there) ? busy : unchecked).push_back(gpu);
  }
  std::vector<std::string> parts{probes_that(result, CheckStatus::fail), probes_that(result, CheckStatus::warn),
                                 busy.empty() ? "" : describe_gpus(busy) + " went unchecked, being busy",
                                 unchecked.empty() ? "" : describe_gpus(unchecked) + " went unchecked"};
  const bool strict = result.status == CheckStatus::fail && parts.front().empty();
  std::erase(parts, "");
  if (strict && !parts.empty()) parts.back() += ", which fails under --strict or --save";
  return parts.empty() ? "No probe is at fault: see the file's notes." : fmt::format("{}.", fmt::join(parts, "; "));
}

// One for each probe, the failed ones first. Where several GPUs share it, the first speaks for them.
std::vector<FleetCause> causes_in(const CheckResult& result) {
  std::vector<FleetCause> causes;
  if (const std::size_t end = result.error.find('\n'); end != std::string::npos)
    causes.push_back({"check", result.error.substr(0, end), std::string(trimmed(result.error.substr(end)))});
  for (const CheckStatus status : {CheckStatus::fail, CheckStatus::warn}) {
    std::set<std::string_view> seen;
    for (const ProbeResult& first : result.probes) {
      if (first.status != status || !seen.insert(first.name).second) continue;
      std::vector<int> gpus;
      for (const ProbeResult& probe : result.probes) {
        if (probe.status == status && probe.name == first.name && probe.gpu) gpus.push_back(*probe.gpu);
      }
      const bool by_gpu = !gpus.empty() && result.survey.machine.gpus.size() > 1;
      const bool tells = first.measured.value && first.unit != ProbeUnit::count;  // a count is in the summary
      const std::string value = tells ? format_value(*first.measured.value, first.unit) + "." : "";
      causes.push_back({first.name + (by_gpu ? " (" + describe_gpus(gpus) + ")" : ""),
                        joined({value, first.summary}, " "), first.remedy});
    }
  }
  return causes;
}

// Schedulers and hosts disagree on whether a name has its domain, so gpu7 and gpu7.example.org match.
void add_missing(Fleet& fleet, const std::vector<FiledResult>& results, const std::vector<std::string>& expected) {
  const auto without_domain = [](const std::string& name) { return name.substr(0, name.find('.')); };
  std::set<std::string> names;
  std::set<std::string> short_names;
  for (const FiledResult& filed : results)
    short_names.insert(without_domain(*names.insert(lower_case(filed.result.node)).first));
  for (const std::string& node : std::set(expected.begin(), expected.end())) {
    const std::string name = lower_case(node);
    if (!names.contains(name) && !short_names.contains(name) && !names.contains(without_domain(name)))
      fleet.troubles.push_back({Trouble::missing, node, {}, "It has no result."});
  }
}

void judge_fleet(Fleet& fleet, bool strict) {
  std::set<std::string_view> failing;
  for (const FleetOutlier& outlier : fleet.outliers) failing.insert(outlier.node);
  for (const FleetTrouble& trouble : fleet.troubles) {
    if (strict || always_fails(trouble.kind)) failing.insert(trouble.node);
  }
  fleet.status = !failing.empty() || fleet.nodes == 0 ? CheckStatus::fail
                 : fleet.troubles.empty()             ? CheckStatus::pass
                                                      : CheckStatus::warn;
  failing.erase("");  // an unreadable file's
  fleet.failing_nodes = failing.size();
}

}  // namespace

Fleet review_fleet(std::vector<FiledResult> results, std::vector<FleetTrouble> unreadable, const FleetRules& rules) {
  Fleet fleet{.results = results.size(), .troubles = std::move(unreadable)};
  std::ranges::move(find_lost_gpus(results), std::back_inserter(fleet.troubles));
  for (const auto& [file, result] : keep_latest(results)) {
    fleet.replaced.push_back({Trouble::failed, result.node, file,
                              fmt::format("It failed on {}: {}", format_utc(result.time), reason_for_status(result)),
                              causes_in(result)});
  }
  add_missing(fleet, results, rules.expected_nodes);

  std::map<std::string, Peers> groups;
  std::set<std::string_view> nodes;
  for (const FiledResult& filed : results) {
    const CheckResult& result = filed.result;
    nodes.insert(result.node);
    // A result from the future would otherwise never age.
    if (rules.max_age && std::abs(rules.now - result.time) > *rules.max_age / second) {
      fleet.troubles.push_back(
          {Trouble::stale, result.node, filed.file, fmt::format("Its result is of {}.", format_utc(result.time))});
      continue;
    }
    add_samples(groups, filed);
    if (result.status == CheckStatus::pass) continue;
    const Trouble kind = result.status == CheckStatus::fail   ? Trouble::failed
                         : result.status == CheckStatus::warn ? Trouble::warned
                                                              : Trouble::skipped;
    fleet.troubles.push_back({kind, result.node, filed.file, reason_for_status(result), causes_in(result)});
  }
  fleet.nodes = nodes.size();

  std::vector<const std::pair<const std::string, Peers>*> by_size;
  by_size.reserve(groups.size());
  for (const auto& group : groups) by_size.push_back(&group);
  std::ranges::stable_sort(by_size, std::greater(), [](const auto* group) { return group->second.nodes.size(); });
  for (const auto* group : by_size) add_group(fleet, group->first, group->second);

  std::ranges::stable_sort(fleet.outliers, std::greater(), [](const FleetOutlier& outlier) {
    return times_worse(outlier.value, outlier.norm.median, find_probe(outlier.norm.probe)->better);
  });
  std::ranges::stable_sort(fleet.troubles, {}, &FleetTrouble::kind);
  judge_fleet(fleet, rules.strict);
  return fleet;
}

}  // namespace dispatchprobe::preflight

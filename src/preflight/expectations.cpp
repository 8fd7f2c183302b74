#include "preflight/expectations.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "preflight/wording.hpp"

namespace dispatchprobe::preflight {
namespace {

void add_complaint(ProbeResult& result, CheckStatus status, const std::string& sentence) {
  result.status = std::max(result.status, status);
  result.summary += " " + sentence;
}

// The position of the baseline's GPU that stands for this one. A job may be given any GPU of its node, and
// then numbers it 0.
std::size_t counterpart_in(const CheckResult& baseline, const Subject& subject) {
  const Gpu& gpu = subject.gpu;
  const auto& gpus = baseline.survey.machine.gpus;
  const std::vector<int> checked = baseline.checked_gpus();
  const auto likeness = [&](const Gpu& other) {
    const std::string& uuid = subject_in(baseline.survey, other.id).setup.uuid;
    return std::tuple(std::ranges::count(checked, other.id), other.name == gpu.name,
                      !uuid.empty() && uuid == subject.setup.uuid, other.id == gpu.id);
  };
  return static_cast<std::size_t>(std::ranges::max_element(gpus, {}, likeness) - gpus.begin());
}

bool same_host_as(const Survey& baseline, const Survey& survey) {
  return baseline.machine.cpu == survey.machine.cpu && baseline.cpu_quota == survey.cpu_quota;
}

bool comparable_with(const Survey& baseline, std::size_t counterpart, const Probe& probe, const Subject& subject) {
  if (probe.host_bound && !same_host_as(baseline, subject.survey)) return false;
  return probe.role == Role::host || (baseline.machine.gpus.at(counterpart).name == subject.gpu.name &&
                                      baseline.setups.at(counterpart).mig_profile == subject.setup.mig_profile);
}

void hold_to_limit(ProbeResult& result, const Limit& limit) {
  if (!result.measured.value) {
    if (limit.warn_above || limit.fail_above || limit.warn_below || limit.fail_below)
      add_complaint(result, CheckStatus::warn, "So its limit could not be checked.");
    return;
  }
  const double value = *result.measured.value;
  const auto passes = [&](std::optional<double> bound, bool above, CheckStatus status) {
    if (!bound || (above ? value <= *bound : value >= *bound)) return false;
    add_complaint(
        result, status,
        fmt::format("That is {} the limit of {}.", above ? "over" : "under", format_value(*bound, result.unit)));
    return true;
  };
  if (passes(limit.fail_above, true, CheckStatus::fail) || passes(limit.fail_below, false, CheckStatus::fail)) return;
  passes(limit.warn_above, true, CheckStatus::warn);
  passes(limit.warn_below, false, CheckStatus::warn);
}

// GPUs that differ in the same way share a sentence.
class Differences {
 public:
  void compare(std::string_view what, const std::string& was, const std::string& is, bool only_warns,
               std::optional<int> gpu = {}) {
    if (was == is) return;
    const std::string words =
        fmt::format("{} is {}, and the baseline's is {}{}.", what, is.empty() ? "unknown" : is,
                    was.empty() ? "unknown" : was, only_warns ? ", so the probes that depend on it only warn" : "");
    auto entry = std::ranges::find(entries_, words, &Entry::words);
    if (entry == entries_.end()) entry = entries_.insert(entry, {words});
    if (gpu) entry->gpus.push_back(*gpu);
  }

  std::vector<std::string> sentences() const {
    std::vector<std::string> all;
    all.reserve(entries_.size());
    for (const auto& [words, gpus] : entries_)
      all.push_back(gpus.empty() ? words : fmt::format("On {}, {}", describe_gpus(gpus), words));
    return all;
  }

 private:
  struct Entry {
    std::string words;
    std::vector<int> gpus;
  };
  std::vector<Entry> entries_;
};

}  // namespace

double times_worse(double value, double usual, Better better) {
  if (better == Better::neither || value == usual) return 1;
  const auto [over, under] = better == Better::lower ? std::pair(value, usual) : std::pair(usual, value);
  return under > 0 ? over / under : std::numeric_limits<double>::infinity();
}

double tolerance_of(const Probe& probe, const Measurement& usual) {
  constexpr double deviations = 4;
  return std::max(probe.tolerance, deviations * usual.noise);
}

Limit Expectations::limit_of(std::string_view probe) const {
  const auto found = limits.find(probe);
  return found == limits.end() ? Limit{} : found->second;
}

void Expectations::hold_to(ProbeResult& result, const Probe& probe, const Subject& subject, bool busy) const {
  const Limit limit = limit_of(probe.name);
  hold_to_limit(result, limit);
  if (!baseline || probe.better == Better::neither) return;

  const std::size_t counterpart = counterpart_in(*baseline, subject);
  const ProbeResult* before = baseline->find(
      probe.name, result.gpu ? std::optional(baseline->survey.machine.gpus.at(counterpart).id) : std::nullopt);
  if (before == nullptr || !before->measured.value) return;
  result.baseline = before->measured.value;
  if (!result.measured.value) return add_complaint(result, CheckStatus::warn, "The baseline has a value for it.");

  const double tolerance = limit.tolerance.value_or(tolerance_of(probe, before->measured));
  if (times_worse(*result.measured.value, *result.baseline, probe.better) <= 1 + tolerance) return;
  const bool fair = !busy && comparable_with(baseline->survey, counterpart, probe, subject);
  double bound =
      probe.better == Better::lower ? *result.baseline * (1 + tolerance) : *result.baseline / (1 + tolerance);
  if (probe.unit == ProbeUnit::count) bound = probe.better == Better::lower ? std::floor(bound) : std::ceil(bound);
  add_complaint(result, fair ? CheckStatus::fail : CheckStatus::warn,
                fmt::format("The baseline has {}, which allows {}.", format_value(*result.baseline, probe.unit),
                            format_value(bound, probe.unit)));
}

std::vector<std::string> Expectations::differences(const Survey& survey, const std::vector<int>& devices) const {
  if (!baseline) return {};
  const Survey& before = baseline->survey;
  const auto quota = [](const Survey& of) {
    return of.cpu_quota ? format_value(*of.cpu_quota, ProbeUnit::cores) : "none";
  };
  const auto profile = [](const Subject& of) { return of.setup.mig_profile.empty() ? "none" : of.setup.mig_profile; };
  Differences found;
  found.compare("The CPU", before.machine.cpu, survey.machine.cpu, true);
  found.compare("The CPU quota", quota(before), quota(survey), true);
  found.compare("The driver", before.machine.driver_version, survey.machine.driver_version, false);
  found.compare("The number of visible GPUs", std::to_string(before.machine.gpus.size()),
                std::to_string(survey.machine.gpus.size()), false);
  for (const int device : devices) {
    const Subject is = subject_in(survey, device);
    const Subject was = subject_in(before, static_cast<int>(counterpart_in(*baseline, is)));
    if (profile(was) == profile(is)) found.compare("the card", was.gpu.name, is.gpu.name, true, device);
    found.compare("the MIG profile", profile(was), profile(is), true, device);
    found.compare("MPS", was.setup.mps ? "on" : "off", is.setup.mps ? "on" : "off", false, device);
    found.compare("the driver model", describe_driver_model(was.setup), describe_driver_model(is.setup), false, device);
  }
  return found.sentences();
}

}  // namespace dispatchprobe::preflight

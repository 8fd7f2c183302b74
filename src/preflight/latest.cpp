#include "preflight/latest.hpp"

#include <algorithm>
#include <map>
#include <tuple>

#include "preflight/standing.hpp"

namespace dispatchprobe::preflight {
namespace {

// A job numbers its GPUs from 0, whichever they are.
std::string identity_of(const CheckResult& result, int gpu) {
  const std::string& uuid = result.survey.setups.at(static_cast<std::size_t>(gpu)).uuid;
  return uuid.empty() ? std::to_string(gpu) : uuid;
}

bool failed_on(const CheckResult& result, int gpu) {
  return result.status == CheckStatus::fail && std::ranges::any_of(result.probes, [&](const ProbeResult& probe) {
           return probe.gpu == gpu && probe.status >= CheckStatus::warn;
         });
}

// The later result has looked at the host too. What remains decides the status.
void keep_only(CheckResult& result, const std::vector<int>& gpus) {
  const auto any_is = [&](CheckStatus status) {
    return std::ranges::count(result.probes, status, &ProbeResult::status) > 0;
  };
  const bool strict = result.status == CheckStatus::fail && !any_is(CheckStatus::fail);
  std::erase_if(result.probes, [&](const ProbeResult& probe) { return std::ranges::count(gpus, probe.gpu) == 0; });
  result.error.clear();
  result.status = any_is(CheckStatus::warn) ? CheckStatus::warn : CheckStatus::pass;
  if (std::ranges::any_of(gpus, [&](int gpu) { return went_unchecked(result, gpu); }))
    result.status = CheckStatus::skipped;
  if (any_is(CheckStatus::fail) || (strict && result.status != CheckStatus::pass)) result.status = CheckStatus::fail;
}

}  // namespace

std::vector<FiledResult> keep_latest(std::vector<FiledResult>& results) {
  std::ranges::sort(results, [](const FiledResult& one, const FiledResult& other) {
    return std::tie(one.result.node, other.result.time, other.result.status, one.file) <
           std::tie(other.result.node, one.result.time, one.result.status, other.file);
  });
  std::vector<FiledResult> latest;
  std::map<std::string, FiledResult> replaced;
  std::map<std::string, bool> settled;  // for each GPU in the node's later results, whether they did more than skip it
  for (FiledResult& filed : results) {
    CheckResult& result = filed.result;
    const bool newest = latest.empty() || latest.back().result.node != result.node;
    if (newest) settled.clear();
    const std::vector<int> gpus = result.checked_gpus();
    std::vector<int> standing;
    for (const int gpu : gpus) {
      const auto [entry, unseen] = settled.try_emplace(identity_of(result, gpu), false);
      const bool failed = failed_on(result, gpu);
      // Skipping a GPU does not clear its failure.
      if (unseen || (failed && !entry->second)) standing.push_back(gpu);
      entry->second = entry->second || failed || !went_unchecked(result, gpu);
    }
    if (!newest && result.status == CheckStatus::fail) replaced.try_emplace(result.node, filed);
    if (!newest && standing.empty()) continue;
    if (standing != gpus) keep_only(result, standing);
    latest.push_back(std::move(filed));
  }
  results = std::move(latest);
  for (const FiledResult& filed : results) {
    if (filed.result.status == CheckStatus::fail) replaced.erase(filed.result.node);
  }
  std::vector<FiledResult> cleared;
  cleared.reserve(replaced.size());
  for (auto& entry : replaced) cleared.push_back(std::move(entry.second));
  return cleared;
}

}  // namespace dispatchprobe::preflight

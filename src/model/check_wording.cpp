#include "model/check_wording.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>

namespace dispatchprobe {

std::string describe_gpus(std::vector<int> gpus) {
  std::ranges::sort(gpus);
  std::vector<std::string> runs;
  for (auto first = gpus.begin(); first != gpus.end();) {
    auto last = first;
    while (last + 1 != gpus.end() && *(last + 1) == *last + 1) ++last;
    runs.push_back(first == last ? std::to_string(*first) : fmt::format("{}-{}", *first, *last));
    first = last + 1;
  }
  return fmt::format("GPU{} {}", gpus.size() == 1 ? "" : "s", fmt::join(runs, ", "));
}

std::string probes_that(const CheckResult& result, CheckStatus status) {
  constexpr std::size_t most_named = 4;
  std::vector<std::string> names;
  std::map<std::string, std::vector<int>> gpus_of;
  for (const ProbeResult& probe : result.probes) {
    if (probe.status != status) continue;
    if (!gpus_of.contains(probe.name)) names.push_back(probe.name);
    std::vector<int>& gpus = gpus_of[probe.name];
    if (probe.gpu && result.survey.machine.gpus.size() > 1) gpus.push_back(*probe.gpu);
  }
  for (std::string& name : names) {
    if (const std::vector<int>& gpus = gpus_of[name]; !gpus.empty()) name += " (" + describe_gpus(gpus) + ")";
  }
  if (names.empty()) return {};
  if (names.size() == 1) return fmt::format("{} {}s", names.front(), name_of(status));
  if (const std::size_t count = names.size(); count > most_named + 1) {
    names.resize(most_named);
    names.push_back(fmt::format("{} more", count - most_named));
  }
  return fmt::format("{} and {} {}", fmt::join(names.begin(), names.end() - 1, ", "), names.back(), name_of(status));
}

}  // namespace dispatchprobe

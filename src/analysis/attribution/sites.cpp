#include <algorithm>
#include <map>

#include "analysis/attribution/attribution.hpp"
#include "base/symbol_names.hpp"

namespace dispatchprobe::analysis {

std::vector<Site> sites_of(const Trace& trace, const Blames& blames) {
  constexpr std::size_t most_sites = 3;
  constexpr double least_share = 0.05;
  if (trace.stacks.empty()) return {};

  // Samples scatter over a busy function's lines, so sites are ranked by function, and then by line within it.
  using Function = std::pair<std::string_view, NameId>;  // with its file; a template's instances are one
  std::map<NameId, std::string_view> bare_names;
  const auto function_of = [&](const Frame& frame) {
    const auto [entry, is_new] = bare_names.try_emplace(frame.function);
    if (is_new) entry->second = bare_function_name(trace.names[frame.function]);
    return Function(entry->second, frame.file);
  };
  std::map<Function, std::map<std::uint32_t, double>> sampled;
  std::map<std::pair<Function, std::uint32_t>, double> weights;
  double total = 0;
  for (const Blame& blame : blames) {
    if (blame.call != no_index) {
      const Index stack = trace.calls[blame.call].stack;
      const auto weight = static_cast<double>(blame.span.length());
      total += weight;
      if (stack == no_index || trace.stacks[stack].empty()) continue;
      const Frame& frame = trace.stacks[stack].front();
      weights[{function_of(frame), frame.line}] += weight;
      continue;
    }
    auto sample = std::ranges::lower_bound(trace.host_samples, blame.span.start, {}, &HostSample::time);
    for (; sample != trace.host_samples.end() && sample->time < blame.span.end; ++sample) {
      if (sample->thread != blame.thread || trace.stacks[sample->stack].empty()) continue;
      const Frame& frame = trace.stacks[sample->stack].front();
      ++sampled[function_of(frame)][frame.line];
      ++total;
    }
  }
  for (const auto& [function, lines] : sampled) {
    const auto busiest = std::ranges::max_element(lines, {}, [](const auto& line) { return line.second; });
    for (const auto& [line, samples] : lines) weights[{function, busiest->first}] += samples;
  }

  std::vector<Site> sites;
  for (const auto& [place, weight] : weights) {
    if (weight == 0 || weight < least_share * total) continue;
    const auto& [function, line] = place;
    sites.push_back({std::string(function.first), trace.names[function.second], line, weight / total});
  }
  std::ranges::stable_sort(sites, std::greater(), &Site::share);
  sites.resize(std::min(sites.size(), most_sites));
  return sites;
}

}  // namespace dispatchprobe::analysis

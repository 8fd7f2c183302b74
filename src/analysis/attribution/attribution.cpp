#include "analysis/attribution/attribution.hpp"

#include <algorithm>
#include <set>

#include "model/holdings.hpp"

namespace dispatchprobe::analysis {
namespace {

// A paced program gains only inside its steps, so like calls of a batch job beside them are not to blame.
void keep_calls_of_steps(const Graph& graph, std::vector<Index>& calls) {
  std::set<Index> threads;
  for (const Iteration& step : graph.window.steps) threads.insert(step.thread);
  const auto is_beside = [&](Index call) { return !threads.contains(graph.trace.calls[call].thread); };
  if (!std::ranges::all_of(calls, is_beside)) std::erase_if(calls, is_beside);
}

Blames blames_of(const Graph& graph, const Finding& finding) {
  std::vector<Index> calls = finding.calls;
  std::erase(calls, no_index);
  if (graph.window.paced() && graph.window.by_thread && finding.area == Area::launch_gaps &&
      !finding.traits.in_few_steps)
    keep_calls_of_steps(graph, calls);
  std::ranges::sort(calls);
  calls.erase(std::ranges::unique(calls).begin(), calls.end());
  Blames blames;
  if (!finding.between_calls) {
    for (const Index index : calls) {
      const Call& call = graph.trace.calls[index];
      blames.push_back({span_of(call), call.thread, index});
    }
    return blames;
  }
  for (const Step& step : graph.steps) {
    if (!std::ranges::binary_search(calls, step.call)) continue;
    blames.push_back({gap_of(step), step.thread});
  }
  std::ranges::sort(blames, {}, [](const Blame& blame) { return blame.span.start; });
  return blames;
}

// By bytes, where other findings' are by time.
std::vector<Site> sites_of_growth(const Subject& subject) {
  constexpr std::size_t most_sites = 3;
  constexpr double least_share = 0.05;
  std::vector<Site> sites;
  for (const MemorySite& one : sites_holding(first_to_run_out(subject.memory)->figure.gained, most_sites)) {
    if (one.site.share >= least_share) sites.push_back(one.site);
  }
  return sites;
}

}  // namespace

void attribute(const Subject& subject, Report& report) {
  const Trace& trace = subject.trace;
  const bool can_place = !trace.ranges.empty() || !trace.stacks.empty() || !trace.readings.empty();
  std::vector<Blames> blames;
  for (Finding& finding : report.findings) {
    blames.push_back(can_place ? blames_of(subject.graph, finding) : Blames{});
    finding.sites = sites_of(trace, blames.back());
    if (finding.area == Area::memory && finding.calls.empty()) finding.sites = sites_of_growth(subject);
    using Suspect = FindingTraits::Suspect;
    const Suspect suspect = finding.between_calls ? Suspect::host : finding.traits.suspect;
    if (suspect == Suspect::host) finding.context = host_context(subject, blames.back());
    if (suspect == Suspect::gpu) finding.context = gpu_context(subject);
  }
  // The ranges of a `run` are its passes, and say nothing more.
  if (!trace.provenance.synthetic) attribute_to_ranges(subject, blames, report);
  report.system = system_figures(subject);
}

}  // namespace dispatchprobe::analysis

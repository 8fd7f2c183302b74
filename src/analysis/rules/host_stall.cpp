#include "analysis/rules/phrases.hpp"

namespace dispatchprobe::analysis {

std::optional<Diagnosis> detect_host_stall(const Subject& subject) {
  const Graph& graph = subject.graph;
  Tally stalls;
  std::vector<Index> calls;
  for (Index index = 0; index < graph.steps.size(); ++index) {
    const Step& step = graph.steps[index];
    if (!step.stalled) continue;
    const Nanos idle = subject.idle_within({step.start - step.gap, step.start});
    if (idle < graph.dispatch_gap / 2) continue;
    stalls.add(index, idle);
    if (step.call != no_index) calls.push_back(step.call);
  }
  if (subject.share(stalls.total_ns) < least_gain || !subject.gains(Fix::prefetch)) return std::nullopt;

  const Step& worst = graph.steps[stalls.worst];
  const Span gap{worst.start - worst.gap, worst.start};
  Diagnosis found{.headline = "The GPU has nothing to do while the host is busy with other work.",
                  .evidence = evidence_of(stalls, gap),
                  .strategy = StrategyId::prefetch,
                  .calls = std::move(calls)};
  found.summary = fmt::format("{}, the host issues nothing for so long that the GPU idles for {}. The {} was {}{}.",
                              capitalized(how_often(graph, stalls.count)), each_time(stalls),
                              stalls.count > 1 ? "longest gap" : "gap", format_duration(gap.length()),
                              place_of(graph, worst, gap, found.evidence));
  // A single pause may be a checkpoint, or the change from one phase to the next.
  found.provable = stalls.count > 1 || graph.window.iterations() == 1;
  // Host work that only a wait exposes is sync-stall's, and this finding then just says where the time goes.
  if (subject.predictor.gain(Fix::prefetch, Fix::defer_sync) < subject.predictor.gain(Fix::prefetch) / 4) {
    found.provable = false;
    found.summary += " But for the wait before it, the GPU's work would hide it.";
  }
  return found;
}

}  // namespace dispatchprobe::analysis

#include "analysis/rules/phrases.hpp"

namespace dispatchprobe::analysis {

std::optional<Diagnosis> detect_callback_stall(const Subject& subject) {
  const Graph& graph = subject.graph;
  if (!subject.gains(Fix::events)) return std::nullopt;
  Diagnosis found{.headline = "Host functions hold up the streams that they are in.", .strategy = StrategyId::events};
  Tally queued;
  Tally holds = tally_holds(graph, Cause::callback);
  if (holds.count > 0) found.evidence = evidence_of_hold(graph, holds);
  for (Index index = 0; index < graph.steps.size(); ++index) {
    const Step& step = graph.steps[index];
    if (step.after_callback && step.activity == Activity::sync && Graph::overstay(step) > 0)
      holds.add(index, step.tail);
    if (step.activity != Activity::ordering || graph.trace.calls[step.call].kind != CallKind::host_function) continue;
    queued.add(index, 0, graph.iteration_of(step));
    found.calls.push_back(step.call);
  }
  if (queued.count == 0) return std::nullopt;
  const Step& first = graph.steps[queued.worst];
  found.evidence.emplace_back("host_functions", count_value(queued.count));
  found.summary = fmt::format(
      "A host function is queued {}, by {}{}. Nothing behind it starts until a driver thread has woken up and run it",
      how_often(graph, queued), name_of_call(graph, first), place_of(graph, first, span_of(first), found.evidence));
  found.summary += holds.count == 0 ? "." : fmt::format(", which took {}.", each_time(holds));
  return found;
}

}  // namespace dispatchprobe::analysis

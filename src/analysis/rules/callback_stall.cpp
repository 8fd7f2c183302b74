#include "analysis/rules/phrases.hpp"

namespace dispatchprobe::analysis {

std::optional<Diagnosis> detect_callback_stall(const Subject& subject) {
  const Graph& graph = subject.graph;
  if (!subject.gains(Fix::events)) return std::nullopt;
  Diagnosis found{.headline = "Host functions hold up the streams that they are in.", .strategy = StrategyId::events};
  const Step* first = nullptr;
  for (const Step& step : graph.steps) {
    if (step.activity != Activity::ordering || graph.trace.calls[step.call].kind != CallKind::host_function) continue;
    if (first == nullptr) first = &step;
    found.calls.push_back(step.call);
  }
  if (first == nullptr) return std::nullopt;
  const Tally holds = tally_holds(graph, Cause::callback);
  if (holds.count > 0) found.evidence = evidence_of_hold(graph, holds);
  found.evidence.emplace_back("host_functions", count_value(found.calls.size()));
  found.summary = fmt::format(
      "A host function is queued {}, by {}{}. Nothing behind it starts until a driver thread has woken up and run it",
      how_often(graph, found.calls.size()), name_of_call(graph, *first),
      place_of(graph, *first, span_of(*first), found.evidence));
  found.summary += holds.count == 0 ? "." : fmt::format(", which took {}.", each_time(holds));
  return found;
}

}  // namespace dispatchprobe::analysis

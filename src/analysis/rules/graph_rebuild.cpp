#include "analysis/rules/phrases.hpp"

namespace dispatchprobe::analysis {

std::optional<Diagnosis> detect_graph_rebuild(const Subject& subject) {
  const Graph& graph = subject.graph;
  Tally building;
  std::uint64_t instantiations = 0;
  std::uint64_t capture_calls = 0;
  std::vector<Index> calls;
  for (Index index = 0; index < graph.steps.size(); ++index) {
    const Step& step = graph.steps[index];
    if (step.activity != Activity::graph_building) continue;
    building.add(index, span_of(step).length(), graph.iteration_of(step));
    const CallKind kind = graph.trace.calls[step.call].kind;
    instantiations += kind == CallKind::graph_instantiate ? 1 : 0;
    capture_calls += kind == CallKind::graph_capture ? 1 : 0;
    if (kind == CallKind::graph_instantiate || kind == CallKind::graph_capture) calls.push_back(step.call);
  }
  const std::uint64_t builds = std::max(instantiations, capture_calls / 2);
  if (builds < 2 || !subject.gains(Fix::graph_update)) return std::nullopt;

  const Step& worst = graph.steps[building.worst];
  Diagnosis found{.headline = "Building the graph again each time costs more than running it saves.",
                  .evidence = evidence_of(building, span_of(worst)),
                  .strategy = StrategyId::graph_update,
                  .calls = std::move(calls)};
  found.summary = fmt::format("A graph is {} {}, at {} of host time each. The longest call was {}{}.",
                              instantiations > 0 ? "instantiated" : "captured",
                              how_often(graph, {.count = builds, .iterations = building.iterations}),
                              format_duration(building.total_ns / static_cast<Nanos>(builds)),
                              name_of_call(graph, worst), place_of(graph, worst, span_of(worst), found.evidence));
  found.evidence.emplace_back("builds", count_value(builds));
  return found;
}

}  // namespace dispatchprobe::analysis

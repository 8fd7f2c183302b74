#include "analysis/rules/phrases.hpp"

namespace dispatchprobe::analysis {

std::optional<Diagnosis> detect_default_stream(const Subject& subject) {
  const Graph& graph = subject.graph;
  const Tally waits = tally_gates(graph, Link::default_stream);
  if (waits.count == 0 || !subject.gains(Fix::non_blocking)) return std::nullopt;

  const Task& waiting = graph.tasks[waits.worst];
  const Task& ahead = graph.tasks[graph.edges[waiting.gate].from];
  const bool is_legacy = graph.stream(waiting).role == StreamRole::legacy_default;
  const Task& legacy = is_legacy ? waiting : ahead;
  Diagnosis found{.headline = "Work in the default stream makes your other streams take turns.",
                  .evidence = evidence_of_hold(graph, waits),
                  .strategy = StrategyId::non_blocking};
  std::string place;
  if (legacy.step != no_index) {
    const Step& step = graph.steps[legacy.step];
    place = fmt::format(" ({}{})", name_of_call(graph, step), place_of(graph, step, span_of(step), found.evidence));
    found.calls.push_back(step.call);
  }
  found.summary = fmt::format(
      "The legacy default stream's {}{} waits for every blocking stream, and they all wait for it. Ready work is held "
      "this way {}; {} waited {}.",
      name_of_task(graph, legacy), place, how_often(graph, waits), in_its_stream(graph, waiting),
      format_duration(waits.worst_ns));
  add_stream(found.evidence, "blocker_stream", graph, ahead);
  return found;
}

}  // namespace dispatchprobe::analysis

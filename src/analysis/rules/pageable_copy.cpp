#include "analysis/rules/phrases.hpp"

namespace dispatchprobe::analysis {

std::optional<Diagnosis> detect_pageable_copy(const Subject& subject) {
  const Graph& graph = subject.graph;
  Tally copies;
  std::vector<Index> calls;
  for (Index index = 0; index < graph.steps.size(); ++index) {
    const Step& step = graph.steps[index];
    if (!step.pageable) continue;
    // A wait that the program asked for is sync-stall's.
    copies.add(index, step.wait == Wait::requested ? step.lead + span_of(graph.tasks[step.first_task]).length()
                                                   : span_of(step).length());
    calls.push_back(step.call);
  }
  if (copies.count == 0 || !subject.gains(Fix::pin)) return std::nullopt;

  const Step& worst = graph.steps[copies.worst];
  const Task& task = graph.tasks[worst.first_task];
  const std::uint64_t bytes = graph.operation(task).bytes;
  Diagnosis found{.headline = "Copies of pageable memory block the host.",
                  .evidence = evidence_of(copies, span_of(worst)),
                  .strategy = StrategyId::pin,
                  .cost = subject.predictor.gain(Fix::pin),
                  .calls = std::move(calls)};
  found.summary =
      fmt::format("Pageable memory is copied {}, which holds the host for {}. The longest was {}{}: {}{} took {}.",
                  how_often(graph, copies.count), altogether(graph, copies), in_its_stream(graph, task),
                  bytes == no_bytes ? "" : " of " + format_size(bytes), name_of_call(graph, worst),
                  place_of(graph, worst, span_of(worst), found.evidence), format_duration(span_of(worst).length()));
  add_stream(found.evidence, "stream", graph, task);
  if (subject.gpu != nullptr && subject.gpu->integrated.value_or(false)) found.strategy = StrategyId::zero_copy;
  return found;
}

}  // namespace dispatchprobe::analysis

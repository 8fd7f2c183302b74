#include "analysis/rules/phrases.hpp"

namespace dispatchprobe::analysis {

std::optional<Diagnosis> detect_pageable_copy(const Subject& subject) {
  const Graph& graph = subject.graph;
  Tally copies;
  Tally syncs;
  std::vector<Index> calls;
  for (Index index = 0; index < graph.steps.size(); ++index) {
    const Step& step = graph.steps[index];
    // PyTorch follows each such upload with a sync, and that is where the host is held.
    const bool follows = step.activity == Activity::sync && step.wait == Wait::pageable;
    if (follows) syncs.add(index, span_of(step).length());
    if (!step.pageable) continue;
    // A wait that the program asked for is sync-stall's.
    copies.add(index,
               step.wait == Wait::requested ? step.lead + span_of(graph.tasks[step.first_task]).length()
                                            : span_of(step).length(),
               graph.iteration_of(step));
    calls.push_back(step.call);
  }
  if (copies.count == 0 || !subject.gains(Fix::pin)) return std::nullopt;

  const bool in_sync = syncs.total_ns > copies.total_ns;
  copies.total_ns += syncs.total_ns;
  const Step& worst = graph.steps[in_sync ? syncs.worst : copies.worst];
  const Task& task = graph.tasks[(in_sync ? graph.steps[worst.previous] : worst).first_task];
  const std::uint64_t bytes = graph.operation(task).bytes;
  Diagnosis found{.headline = "Copies of pageable memory block the host.",
                  .evidence = evidence_of(copies, span_of(worst)),
                  .strategy = StrategyId::pin,
                  .cost = subject.predictor.gain(Fix::pin),
                  .calls = std::move(calls)};
  found.summary = fmt::format(
      "Pageable memory is copied {}, which holds the host for {}. The longest was {}{}: {}{} took {}.",
      how_often(graph, copies), altogether(graph, copies), in_its_stream(graph, task),
      bytes == no_bytes ? "" : " of " + format_size(bytes),
      in_sync ? fmt::format("the {} that follows it", name_of_call(graph, worst)) : name_of_call(graph, worst),
      place_of(graph, worst, span_of(worst), found.evidence), format_duration(span_of(worst).length()));
  found.evidence.emplace_back("call", name_of_call(graph, worst));
  add_stream(found.evidence, "stream", graph, task);
  if (subject.gpu != nullptr && subject.gpu->integrated.value_or(false)) found.strategy = StrategyId::zero_copy;
  return found;
}

}  // namespace dispatchprobe::analysis

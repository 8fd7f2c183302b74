#include "analysis/rules/phrases.hpp"

namespace dispatchprobe::analysis {

std::optional<Diagnosis> detect_managed_migration(const Subject& subject) {
  const Graph& graph = subject.graph;
  Tally moves;
  std::uint64_t up = 0;
  std::uint64_t down = 0;
  for (const Index index : graph.migrations) {
    const Operation& operation = graph.trace.operations[index];
    moves.add(index, span_of(operation).within(graph.window.span).length());
    if (operation.bytes != no_bytes) (operation.direction == CopyDirection::to_host ? down : up) += operation.bytes;
  }
  if (moves.count == 0) return std::nullopt;
  if (!subject.gains(Fix::prefetch_managed) && subject.share(moves.total_ns) < least_gain) return std::nullopt;

  Diagnosis found{.headline = "Managed memory moves page by page while the work waits for it.",
                  .evidence = evidence_of(moves, span_of(graph.trace.operations[moves.worst])),
                  .strategy = StrategyId::prefetch_managed,
                  .weight = subject.share(moves.total_ns),
                  .between_calls = true};
  const std::uint64_t steps = std::max<std::uint64_t>(1, graph.window.iterations());
  found.summary = fmt::format(
      "{} driver moved {} of managed memory to the GPU and {} to the host, on demand. The {} took {} in all, and "
      "whatever touched a missing page stood still until it came.",
      steps > 1 ? fmt::format("In each {}, the", noun_of(graph)) : "The", format_size(up / steps),
      format_size(down / steps), counted(moves.count, "piece"), format_duration(moves.total_ns));
  found.evidence.insert(
      found.evidence.end(),
      {{"bytes", count_value(up + down)}, {"bytes_to_device", count_value(up)}, {"bytes_to_host", count_value(down)}});
  for (const Step& step : graph.steps) {
    if (step.pages && step.call != no_index) found.calls.push_back(step.call);
  }
  // Pages that go back and forth cost their faults again in every step.
  if (steps > 1 && std::min(up, down) > std::max(up, down) / 2) {
    found.headline = "Managed memory moves back and forth between the host and the GPU, page by page.";
    found.cost = subject.share(graph.paging.total());
    found.advice =
        "leave the data on the GPU, and fetch only what the host needs. Where it needs it all, move it with "
        "cudaMemPrefetchAsync before each side touches it.";
  }
  return found;
}

}  // namespace dispatchprobe::analysis

#include "analysis/rules/phrases.hpp"

namespace dispatchprobe::analysis {

std::optional<Diagnosis> detect_managed_migration(const Subject& subject) {
  const Graph& graph = subject.graph;
  Tally moves;
  std::uint64_t bytes = 0;
  for (const Index index : graph.migrations) {
    const Operation& operation = graph.trace.operations[index];
    moves.add(index, span_of(operation).within(graph.window.span).length());
    if (operation.bytes != no_bytes) bytes += operation.bytes;
  }
  if (moves.count == 0) return std::nullopt;
  if (!subject.gains(Fix::prefetch_managed) && subject.share(moves.total_ns) < least_gain) return std::nullopt;

  Diagnosis found{.headline = "Managed memory moves page by page while the work waits for it.",
                  .evidence = evidence_of(moves, span_of(graph.trace.operations[moves.worst])),
                  .strategy = StrategyId::prefetch_managed,
                  .weight = subject.share(moves.total_ns)};
  found.summary = fmt::format(
      "The driver moved {} of managed memory on demand, in {} that took {}. Whatever touched a missing page stood "
      "still until it came.",
      format_size(bytes), counted(moves.count, "piece"), format_duration(moves.total_ns));
  found.evidence.emplace_back("bytes", count_value(bytes));
  return found;
}

}  // namespace dispatchprobe::analysis

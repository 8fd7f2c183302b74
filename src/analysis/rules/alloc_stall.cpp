#include <algorithm>

#include "analysis/rules/phrases.hpp"

namespace dispatchprobe::analysis {

std::optional<Diagnosis> detect_alloc_stall(const Subject& subject) {
  const Graph& graph = subject.graph;
  Tally allocations;
  Tally drains;
  bool maps_memory = false;
  std::vector<Index> calls;
  for (Index index = 0; index < graph.steps.size(); ++index) {
    const Step& step = graph.steps[index];
    if (step.activity != Activity::allocation || span_of(step).length() <= 2 * graph.issue_cost) continue;
    allocations.add(index, span_of(step).length(), graph.iteration_of(step));
    if (step.released_by != no_index) drains.add(index, 0, graph.iteration_of(step));
    maps_memory = maps_memory || name_of_call(graph, step).ends_with("MemMap");
    calls.push_back(step.call);
  }
  if (allocations.count == 0 || !subject.gains(Fix::pool)) return std::nullopt;

  const Step& worst = graph.steps[allocations.worst];
  Diagnosis found{.headline = "Allocating and releasing memory holds the GPU up.",
                  .evidence = evidence_of(allocations, span_of(worst)),
                  .strategy = StrategyId::pool,
                  .calls = std::move(calls)};
  found.summary =
      fmt::format("The host allocates or releases memory {}, for {}. The longest was {}{}, at {}.",
                  how_often(graph, allocations), altogether(graph, allocations), name_of_call(graph, worst),
                  place_of(graph, worst, span_of(worst), found.evidence), format_duration(allocations.worst_ns));
  if (drains.count > 0)
    found.summary +=
        fmt::format(" {}, a release waits for all of the GPU's work to end.", capitalized(how_often(graph, drains)));
  found.evidence.insert(found.evidence.end(),
                        {{"call", name_of_call(graph, worst)}, {"drains", count_value(drains.count)}});
  // Memory has to be allocated once, and a pool gains only from the second time.
  const bool pooled = graph.trace.calls[worst.call].kind == CallKind::pool_allocate;
  found.provable = graph.window.iterations() > 1 || drains.count > 1;
  const auto is_of_thrust = [](const KernelGroup& group) { return group.origin == KernelOrigin::framework; };
  if (subject.trace.provenance.framework.empty() && std::ranges::any_of(subject.kernels, is_of_thrust)) {
    found.obstacles.emplace_back(
        "If that is Thrust, its sorts, scans and reductions allocate too, unless given memory through "
        "thrust::cuda::par(allocator).");
  }
  if (pooled)
    found.advice =
        "raise the pool's release threshold (MemPoolAttrReleaseThreshold), so that it keeps its memory across syncs.";
  if (maps_memory) {
    found.summary += " Memory is mapped piece by piece, as with expandable_segments.";
    found.advice =
        "keep the mapped memory instead of giving it back: call no empty_cache() in the loop, and leave the allocator "
        "room, since it unmaps when the GPU is nearly full.";
  }
  return found;
}

}  // namespace dispatchprobe::analysis

#include "analysis/rules/graph_obstacles.hpp"
#include "analysis/rules/phrases.hpp"

namespace dispatchprobe::analysis {

std::optional<Diagnosis> detect_kernel_gaps(const Subject& subject) {
  const Graph& graph = subject.graph;
  Tally boundaries;
  std::uint64_t in_graphs = 0;
  std::vector<Index> calls;
  for (Index index = 0; index < graph.tasks.size(); ++index) {
    const Task& task = graph.tasks[index];
    if (task.busy_as != Cause::kernel || task.held_ns > 0) continue;
    const auto edges = graph.edges_of(index);
    if (edges.empty() || edges.front().link != Link::stream || edges.front().overlaps) continue;
    const Task& before = graph.tasks[edges.front().from];
    if (!graph.could_launch_early(before, task) || graph.operation(task).call == no_index ||
        task.gate != task.first_edge)
      continue;
    boundaries.add(index, task.start - before.end);
    calls.push_back(graph.operation(task).call);
    in_graphs += task.in_graph ? 1 : 0;
  }
  if (subject.share(boundaries.total_ns) < least_gain || !subject.gains(Fix::pdl)) return std::nullopt;

  Diagnosis found{.headline = "Kernels are queued in time, but the pauses between them add up.",
                  .evidence = evidence_of_hold(graph, boundaries),
                  .strategy = StrategyId::pdl,
                  .cost = subject.predictor.gain(Fix::pdl),
                  .calls = std::move(calls)};
  found.summary =
      fmt::format("{} already queued when the one before ended, and still started {} later on average.",
                  counted(boundaries.count, "kernel was", "kernels were"), format_duration(boundaries.mean_ns()));
  found.evidence.emplace_back("mean_gap_ns", boundaries.mean_ns());
  // Tracing a graph's nodes can open a pause as long as the one that is seen.
  const bool mostly_graphs = in_graphs * 2 > boundaries.count;
  found.provable = !mostly_graphs;
  // A framework's user cannot add the device-side call that PDL needs.
  if (subject.may_have_capability(9) && subject.trace.provenance.framework.empty()) return found;
  if (mostly_graphs || graph.window.iterations() == 0) {
    found.strategy = StrategyId::fuse;
  } else {
    found.strategy = StrategyId::graph;
    found.obstacles = obstacles_to_graphs(subject);
  }
  return found;
}

}  // namespace dispatchprobe::analysis

#include "analysis/graph/graph.hpp"

#include <algorithm>
#include <numeric>

#include "analysis/graph/stages.hpp"

namespace dispatchprobe::analysis {
namespace {

template <typename Key>
std::vector<Index> indices_by(std::size_t count, Key key) {
  std::vector<Index> indices(count);
  std::iota(indices.begin(), indices.end(), Index{0});
  if (!std::ranges::is_sorted(indices, {}, key)) std::ranges::stable_sort(indices, {}, key);
  return indices;
}

}  // namespace

TaskOrder::TaskOrder(const Graph& graph)
    : tasks_(graph.tasks),
      by_start_(indices_by(tasks_.size(), [&](Index task) { return tasks_[task].start; })),
      by_end_(indices_by(tasks_.size(), [&](Index task) { return tasks_[task].end; })) {}

std::size_t TaskOrder::ended_by(Nanos time) const {
  const auto later = std::ranges::upper_bound(by_end_, time, {}, [&](Index task) { return tasks_[task].end; });
  return static_cast<std::size_t>(later - by_end_.begin());
}

std::span<const Edge> Graph::edges_of(Index task) const {
  const std::size_t end = task + 1 < tasks.size() ? tasks[task + 1].first_edge : edges.size();
  return std::span(edges).first(end).subspan(tasks[task].first_edge);
}

std::span<const Index> Graph::awaited_by(Index step) const {
  const std::size_t end = step + 1 < steps.size() ? steps[step + 1].first_awaited : awaited.size();
  return std::span(awaited).first(end).subspan(steps[step].first_awaited);
}

Nanos Graph::ready(Index task) const {
  Nanos time = submitted(tasks[task]);
  for (const Edge& edge : edges_of(task)) {
    if (edge.link == Link::stream || edge.link == Link::event || edge.link == Link::unknown)
      time = std::max(time, released(edge));
  }
  return std::min(time, tasks[task].start);
}

Graph build_graph(const Trace& trace, SteadyPart window, std::span<const std::string> communication) {
  Graph graph{
      .trace = trace, .window = std::move(window), .communication = {communication.begin(), communication.end()}};
  add_tasks_and_steps(graph);
  const TaskOrder order(graph);
  add_stated_links(graph, order);
  time_calls(graph, order);
  time_gaps(graph);
  const std::vector<float> peak_loads = measure_shares(graph, order);
  fit_latencies(graph);
  add_inferred_links(graph, order, peak_loads);
  explain_holds(graph, order);
  mark_opportunities(graph);
  return graph;
}

}  // namespace dispatchprobe::analysis

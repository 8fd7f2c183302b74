#include "twin/streams.hpp"

#include <algorithm>
#include <set>

namespace dispatchprobe::twin {
namespace {

// Where the recording does not say, a stream is blocking if it was seen to take turns with the default stream.
std::vector<bool> seen_blocking(const analysis::Graph& graph) {
  std::vector<bool> blocking(graph.trace.streams.size());
  for (Index task = 0; task < graph.tasks.size(); ++task) {
    for (const analysis::Edge& edge : graph.edges_of(task)) {
      if (edge.link != analysis::Link::default_stream) continue;
      for (const Index side : {task, edge.from}) blocking[graph.operation(graph.tasks[side]).stream] = true;
    }
  }
  return blocking;
}

StreamKind kind_of(StreamRole role, bool blocked) {
  if (role == StreamRole::legacy_default) return StreamKind::legacy;
  const bool blocking = role == StreamRole::blocking || (role == StreamRole::unknown && blocked);
  return blocking ? StreamKind::blocking : StreamKind::non_blocking;
}

}  // namespace

StreamMap::StreamMap(const analysis::Graph& graph, const Excerpt& excerpt, Plan& plan)
    : graph_(graph), plan_(plan), named_(graph.trace.streams.size()) {
  const Trace& trace = graph.trace;
  for (const analysis::Task& task : graph.tasks) {
    if (!task.in_graph) named_[graph.operation(task).stream] = true;
  }
  for (const analysis::Step& step : graph.steps) {
    if (step.call != no_index && trace.calls[step.call].stream != no_index)
      named_[trace.calls[step.call].stream] = true;
  }
  std::set<std::pair<std::uint64_t, Index>> used;
  for (Index index = excerpt.first_step; index < excerpt.end_step; ++index) {
    const analysis::Step& step = graph.steps[index];
    const std::vector<Index> tasks = tasks_of(graph, index);
    const Index stream = !tasks.empty()                                  ? home_of(tasks)
                         : step.activity == analysis::Activity::ordering ? trace.calls[step.call].stream
                                                                         : no_index;
    if (stream != no_index && graph.window.scope.holds(trace.streams[stream]))
      used.emplace(trace.streams[stream].id, stream);
  }
  const std::vector<bool> blocking = seen_blocking(graph);
  for (const auto& [id, stream] : used) {
    constexpr int widest_priority = 100;
    streams_[stream] = static_cast<Index>(plan.streams.size());
    plan.streams.push_back({kind_of(trace.streams[stream].role, blocking[stream]),
                            std::clamp(trace.streams[stream].priority, -widest_priority, widest_priority)});
  }
}

Index StreamMap::of(Index recorded) const {
  const auto found = streams_.find(recorded);
  return found == streams_.end() ? no_index : found->second;
}

Index StreamMap::home_of(std::span<const Index> tasks) const {
  const auto named = std::ranges::find_if(tasks, [&](Index task) { return named_[stream_of(task)]; });
  return stream_of(named == tasks.end() ? tasks.front() : *named);
}

Index StreamMap::branch(Index home, std::size_t number) {
  const auto [entry, is_new] = branches_.try_emplace({home, number}, static_cast<Index>(plan_.streams.size()));
  if (is_new) plan_.streams.emplace_back();
  return entry->second;
}

}  // namespace dispatchprobe::twin

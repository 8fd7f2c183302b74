#include <algorithm>

#include "analysis/rules/phrases.hpp"

namespace dispatchprobe::analysis {

std::optional<Diagnosis> detect_stream_aliasing(const Subject& subject) {
  const Graph& graph = subject.graph;
  const Tally waits = tally_gates(graph, Link::channel);
  if (waits.count == 0 || !subject.gains(Fix::connections)) return std::nullopt;

  std::vector<bool> used(graph.trace.streams.size());
  for (const Task& task : graph.tasks) {
    if (graph.on_device(task)) used[graph.operation(task).stream] = true;
  }
  const auto streams = static_cast<std::uint64_t>(std::ranges::count(used, true));
  const Task& task = graph.tasks[waits.worst];
  const Task& ahead = graph.tasks[graph.edges[task.gate].from];
  const Index channel = graph.operation(task).channel;
  const bool can_raise =
      streams <= most_connections && setting_of(graph.trace, connections_variable) != std::to_string(most_connections);
  Diagnosis found{.headline = "Your streams outnumber the hardware's queues, so some wait for others.",
                  .evidence = evidence_of_hold(graph, waits),
                  .strategy = can_raise ? StrategyId::connections : StrategyId::breadth};
  found.summary =
      fmt::format("With {} in use, {} was ready and had room, but waited {} behind stream {}'s work. That happens {}. ",
                  counted(streams, "stream"), in_its_stream(graph, task), format_duration(waits.worst_ns),
                  graph.stream(ahead).id, how_often(graph, waits));
  found.summary += channel == no_index
                       ? "That they share a channel is inferred from timing: the recording has no channel ids."
                       : fmt::format("Both are in channel {}.", channel);
  for (const Task& each : graph.tasks) {
    if (each.gate != no_index && graph.edges[each.gate].link == Link::channel)
      found.calls.push_back(graph.operation(each).call);
  }
  add_stream(found.evidence, "blocker_stream", graph, ahead);
  found.evidence.insert(found.evidence.end(), {{"streams", count_value(streams)}, {"inferred", channel == no_index}});
  if (channel != no_index) found.evidence.emplace_back("channel", count_value(channel));
  return found;
}

}  // namespace dispatchprobe::analysis

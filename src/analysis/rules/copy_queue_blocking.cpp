#include "analysis/rules/phrases.hpp"

namespace dispatchprobe::analysis {
namespace {

constexpr Nanos shortest_block = 20 * microsecond;  // a few small copies ahead take this long too

const Edge* queue_gate(const Graph& graph, const Task& task) {
  return task.gate != no_index && graph.edges[task.gate].link == Link::copy_queue ? &graph.edges[task.gate] : nullptr;
}

// A copy that is waiting for another copy, however far down the queue, is contention: the engine is not idle.
bool waits_for_other_work(const Graph& graph, const Task& task) {
  return task.held_ns > 0 || (task.gate != no_index && graph.tasks[graph.edges[task.gate].from].busy_as != Cause::copy);
}

// How long a ready copy was queued behind one that had not even begun; 0 if it was not.
Nanos time_blocked(const Graph& graph, Index index) {
  const Edge* gate = queue_gate(graph, graph.tasks[index]);
  if (gate == nullptr || !waits_for_other_work(graph, graph.tasks[gate->from])) return 0;
  const Nanos wait = graph.tasks[gate->from].start - graph.ready(index);
  return wait < shortest_block ? 0 : wait;
}

}  // namespace

std::optional<Diagnosis> detect_copy_queue_blocking(const Subject& subject) {
  const Graph& graph = subject.graph;
  Tally blocked;
  std::vector<Index> calls;  // of the copies that were issued before their turn
  for (Index index = 0; index < graph.tasks.size(); ++index) {
    const Nanos wait = time_blocked(graph, index);
    if (wait == 0) continue;
    blocked.add(index, wait, graph.iteration_of(graph.tasks[index]));
    calls.push_back(graph.operation(graph.tasks[queue_gate(graph, graph.tasks[index])->from]).call);
  }
  if (blocked.count == 0 || !subject.gains(Fix::copy_queues)) return std::nullopt;

  // The first long wait has the shortest chain ahead of it, which makes it the easiest to follow.
  Index example = 0;
  while (time_blocked(graph, example) < blocked.mean_ns() / 6) ++example;
  const Task& task = graph.tasks[example];
  const Edge& gate = *queue_gate(graph, task);
  const Task& blocker = graph.tasks[gate.from];
  const Span wait{graph.ready(example), task.start};
  const std::string cause = blocker.held_by == Cause::callback && blocker.held_ns > 0 ? "a host function"
                            : blocker.gate == no_index
                                ? "the driver"
                                : "its " + name_of_task(graph, graph.tasks[graph.edges[blocker.gate].from]);
  Diagnosis found{.traits = {.of_copy_order = true},
                  .headline = "Your streams take turns instead of overlapping.",
                  .evidence = evidence_of(blocked, wait),
                  .strategy = StrategyId::rotate,
                  .calls = std::move(calls)};
  found.summary =
      fmt::format("{} was ready but waited {} behind {}, which was itself waiting for {}. That happens {}. ",
                  capitalized(in_its_stream(graph, task)), format_duration(wait.length()),
                  in_its_stream(graph, blocker), cause, how_often(graph, blocked));
  add_stream(found.evidence, "blocked_stream", graph, task);
  add_stream(found.evidence, "blocker_stream", graph, blocker);
  found.evidence.emplace_back("inferred", gate.inferred);
  if (gate.inferred) {
    found.summary += "That they share a copy queue is inferred from timing: the recording has no channel ids.";
  } else {
    found.summary += fmt::format("Both are in copy channel {}.", graph.operation(task).channel);
    found.evidence.emplace_back("channel", count_value(graph.operation(task).channel));
  }
  if (task.held_ns == 0 && tally_holds(graph, Cause::driver).count == 0) {
    found.summary += fmt::format(" This is queue order, not driver batching: it started {} after the copy ahead ended.",
                                 format_duration(Span{blocker.end, task.start}.length()));
  }
  return found;
}

}  // namespace dispatchprobe::analysis

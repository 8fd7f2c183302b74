#include <algorithm>
#include <set>

#include "analysis/rules/phrases.hpp"

namespace dispatchprobe::analysis {

std::optional<Diagnosis> detect_single_stream(const Subject& subject) {
  constexpr double nearly_all = 0.95;  // libraries put a little into streams of their own
  const Graph& graph = subject.graph;
  std::vector<Nanos> by_stream(graph.trace.streams.size(), 0);
  Nanos all = 0;
  Nanos copying = 0;
  Tally chunks;
  for (Index index = 0; index < graph.tasks.size(); ++index) {
    const Task& task = graph.tasks[index];
    if (!graph.on_device(task)) continue;
    const Nanos length = span_of(task).length();
    by_stream[graph.operation(task).stream] += length;
    all += length;
    if (crosses_host_link(graph.operation(task))) copying += length;
    if (task.opens_chunk) chunks.add(index, length);
  }
  if (chunks.count == 0 || share_of(std::ranges::max(by_stream), all) < nearly_all) return std::nullopt;
  // Since the gain is a guess, it has to be a large one.
  if (subject.predictor.gain(Fix::spread) < problem_gain) return std::nullopt;

  const Task& task = graph.tasks[chunks.worst];
  Diagnosis found{.headline = "Everything is in one stream, so nothing overlaps.",
                  .evidence = evidence_of(chunks, span_of(task)),
                  .strategy = StrategyId::spread,
                  .provable = false};
  found.summary = fmt::format(
      "Stream {} alternates between copies and kernels {}, and copies take {} of its time. The recording cannot show "
      "whether the pieces depend on each other.",
      graph.stream(task).id, how_often(graph, {chunks.count + 1}), format_percent(share_of(copying, all)));
  // Threads that each run whole steps and wait for their own results do not depend on each other.
  std::set<Index> threads;
  for (const Iteration& step : graph.window.steps) threads.insert(step.thread);
  if (graph.window.by_thread && threads.size() > 1) {
    found.provable = true;
    found.headline = fmt::format("Your {} threads share one stream, so they take turns.", threads.size());
    found.summary = fmt::format("Each thread runs {} of its own, and all of them go into stream {}.",
                                plural_of(noun_of(graph)), graph.stream(task).id);
    found.advice = "give each thread a non-blocking stream of its own, for its copies and its kernels.";
  }
  add_stream(found.evidence, "stream", graph, task);
  for (const Task& each : graph.tasks) {
    if (each.opens_chunk && graph.on_device(each)) found.calls.push_back(graph.operation(each).call);
  }
  return found;
}

}  // namespace dispatchprobe::analysis

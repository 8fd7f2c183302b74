#include "analysis/rules/phrases.hpp"

namespace dispatchprobe::analysis {

std::optional<Diagnosis> detect_small_copies(const Subject& subject) {
  const Graph& graph = subject.graph;
  Tally copies;
  std::uint64_t bytes = 0;
  std::vector<Index> calls;
  Index first = no_index;
  for (Index index = 0; index < graph.tasks.size(); ++index) {
    const Task& task = graph.tasks[index];
    // Each run's first copy is not mergeable, but it is the one that the others would join.
    const bool opens_run = index + 1 < graph.tasks.size() && graph.tasks[index + 1].mergeable &&
                           task.busy_as == Cause::copy && task.step != no_index;
    if (!task.mergeable && !opens_run) continue;
    const Step& step = graph.steps[task.step];
    copies.add(index, std::max(span_of(step).length(), span_of(task).length()), graph.iteration_of(step));
    if (graph.operation(task).bytes != no_bytes) bytes += graph.operation(task).bytes;
    if (first == no_index) first = index;
    calls.push_back(step.call);
  }
  if (copies.count == 0 || !subject.gains(Fix::gather)) return std::nullopt;

  const Task& task = graph.tasks[first];
  const Step& step = graph.steps[task.step];
  Diagnosis found{.headline = "Each small copy costs far more than its bytes do.",
                  .evidence = evidence_of(copies, span_of(task)),
                  .strategy = StrategyId::gather,
                  .cost = subject.predictor.gain(Fix::gather),
                  .calls = std::move(calls)};
  found.summary = fmt::format(
      "A small {}{} is issued {}, in long runs{}. Each costs about {}, whatever its size.", name_of_task(graph, task),
      bytes == 0 ? "" : " of about " + format_size(bytes / copies.count), how_often(graph, copies),
      place_of(graph, step, span_of(step), found.evidence), format_duration(copies.mean_ns()));
  found.obstacles.emplace_back(
      "One copy needs the pieces side by side. Packing them on the host gives up much of the gain; a kernel that "
      "gathers them keeps it.");
  add_stream(found.evidence, "stream", graph, task);
  if (bytes > 0) found.evidence.emplace_back("mean_bytes", count_value(bytes / copies.count));
  if (crosses_host_link(graph.operation(task)) && subject.gpu != nullptr && subject.gpu->integrated.value_or(false))
    found.strategy = StrategyId::zero_copy;
  return found;
}

}  // namespace dispatchprobe::analysis

#include "analysis/rules/phrases.hpp"

namespace dispatchprobe::analysis {
namespace {

constexpr std::string_view small_copies_headline = "Each small copy costs far more than its bytes do.";

// JAX deals the leaves of a call's arguments out to its threads, so no thread has a run, and a replay cannot join them.
std::optional<Diagnosis> detect_small_arguments(const Subject& subject) {
  const Graph& graph = subject.graph;
  Tally runs;
  std::vector<Index> calls;
  const auto is_a_leaf = [&](Index index) {
    return index < graph.tasks.size() && graph.tasks[index].step != no_index &&
           graph.tasks[index].resource == Resource::upload &&
           graph.operation(graph.tasks[index]).bytes <= small_over_link;
  };
  for (Index first = 0, end = 0; first < graph.tasks.size(); first = end) {
    end = first + 1;
    while (is_a_leaf(first) && is_a_leaf(end)) ++end;
    if (end - first < fewest_copies_to_merge) continue;
    const Span issuing{graph.submitted(graph.tasks[first]), graph.submitted(graph.tasks[end - 1])};
    if (2 * issuing.length() > graph.dispatch_gap * (end - first)) continue;  // the program works between them
    runs.add(first, subject.idle_within(issuing), graph.iteration_of(graph.tasks[first]));
    for (Index index = first; index < end; ++index) calls.push_back(graph.operation(graph.tasks[index]).call);
  }
  const double cost = subject.predictor.within_bounds(subject.share(runs.total_ns));
  if (cost < least_gain) return std::nullopt;
  Diagnosis found{.headline = std::string(small_copies_headline),
                  .evidence = evidence_of(runs, span_of(graph.tasks[runs.worst])),
                  .strategy = StrategyId::coalesce,
                  .advice = "JAX uploads each number or array in a call's arguments by itself: pass them as one array.",
                  .cost = cost,
                  .known_gain = cost};
  found.summary =
      fmt::format("{}, {} small uploads follow each other, for {} in all.", capitalized(how_often(graph, runs)),
                  format_count(calls.size() / runs.count), format_duration(runs.mean_ns()));
  found.calls = std::move(calls);
  return found;
}

}  // namespace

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
  if (copies.count == 0 || !subject.gains(Fix::gather))
    return subject.trace.provenance.framework == "jax" ? detect_small_arguments(subject) : std::nullopt;

  const Task& task = graph.tasks[first];
  const Step& step = graph.steps[task.step];
  Diagnosis found{.headline = std::string(small_copies_headline),
                  .evidence = evidence_of(copies, span_of(task)),
                  .strategy = StrategyId::gather,
                  .cost = subject.predictor.gain(Fix::gather),
                  .calls = std::move(calls)};
  found.summary = fmt::format(
      "A small {}{} is issued {}, in long runs{}. Each costs about {}, whatever its size.", name_of_task(graph, task),
      bytes == 0 ? "" : " of about " + format_size(bytes / copies.count), how_often(graph, copies),
      place_of(graph, step, span_of(step), found.evidence), format_duration(copies.mean_ns()));
  if (crosses_host_link(graph.operation(task))) {
    found.obstacles.emplace_back(
        "One copy needs the pieces side by side. Packing them on the host gives up much of the gain; a kernel that "
        "gathers them keeps it.");
  }
  add_stream(found.evidence, "stream", graph, task);
  if (bytes > 0) found.evidence.emplace_back("mean_bytes", count_value(bytes / copies.count));
  if (crosses_host_link(graph.operation(task)) && subject.gpu != nullptr && subject.gpu->integrated.value_or(false))
    found.strategy = StrategyId::zero_copy;
  return found;
}

}  // namespace dispatchprobe::analysis

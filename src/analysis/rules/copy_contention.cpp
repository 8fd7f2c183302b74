#include "analysis/replay/changes.hpp"
#include "analysis/rules/phrases.hpp"

namespace dispatchprobe::analysis {
namespace {

// Copies of like size in several streams, which can only queue for the link.
std::optional<Diagnosis> detect_saturated_engine(const Subject& subject) {
  const Graph& graph = subject.graph;
  const double copying = subject.share(subject.booked(Cause::copy));
  const Tally waits = std::max(tally_gates(graph, Link::copy_queue), tally_gates(graph, Link::engine),
                               [](const Tally& one, const Tally& other) { return one.total_ns < other.total_ns; });
  if (copying < most_of_the_time || subject.share(waits.total_ns) < problem_gain || subject.gains(Fix::copy_queues))
    return std::nullopt;

  Diagnosis found{.headline = "The time is in the copies, which queue for the copy engine.",
                  .evidence = evidence_of_hold(graph, waits),
                  .advice = "more streams cannot help. Move fewer bytes, or keep the data on the GPU between kernels.",
                  .weight = copying};
  found.summary = fmt::format(
      "Copies take {} of the critical path, and kernels {}. {} ready but waited for another stream's copy, for {}.",
      format_percent(copying), format_percent(subject.share(subject.booked(Cause::kernel))),
      counted(waits.count, "copy was", "copies were"), each_time(waits));
  if (graph.one_copy_engine)
    found.summary += " The GPU reports a single copy engine, so uploads and downloads cannot overlap either.";
  return found;
}

}  // namespace

std::optional<Diagnosis> detect_copy_contention(const Subject& subject) {
  constexpr Nanos shortest_delay = 100 * microsecond;  // about what a chunk of 4 MiB would still cost
  const Graph& graph = subject.graph;
  Tally delayed;
  std::vector<Index> calls;  // of the large copies
  for (Index index = 0; index < graph.tasks.size(); ++index) {
    const Task& task = graph.tasks[index];
    if (!is_overtaken_by_bulk(graph, task)) continue;
    // If the copy ahead was waiting for a kernel meanwhile, the finding is copy-queue-blocking.
    const Task& bulk = graph.tasks[graph.edges[task.gate].from];
    const bool engine_was_busy =
        bulk.gate == no_index || graph.tasks[graph.edges[bulk.gate].from].busy_as == Cause::copy;
    const Nanos delay = task.start - std::max(graph.ready(index), engine_was_busy ? no_time : bulk.start);
    if (delay < shortest_delay) continue;
    delayed.add(index, delay, graph.iteration_of(task));
    calls.push_back(graph.operation(bulk).call);
  }
  // The delay matters to whoever needs that copy, even where the window gets no shorter.
  if (delayed.count == 0 || (subject.share(delayed.total_ns) < problem_gain && !subject.gains(Fix::chunk)))
    return detect_saturated_engine(subject);

  const Task& task = graph.tasks[delayed.worst];
  const Task& bulk = graph.tasks[graph.edges[task.gate].from];
  const auto sized = [&](const Task& copy) {
    const std::uint64_t bytes = graph.operation(copy).bytes;
    return in_its_stream(graph, copy) + (bytes == no_bytes ? "" : " of " + format_size(bytes));
  };
  Diagnosis found{.headline = "Small copies wait for large ones.",
                  .evidence = evidence_of_hold(graph, delayed),
                  .strategy = StrategyId::chunk,
                  .weight = subject.share(delayed.total_ns),
                  .calls = std::move(calls)};
  found.summary = fmt::format(
      "{} was ready but waited {} while the copy engine was taken, last by {}. That happens {}, and stream priorities "
      "do not change it.",
      capitalized(sized(task)), format_duration(delayed.worst_ns), sized(bulk), how_often(graph, delayed));
  add_stream(found.evidence, "blocker_stream", graph, bulk);
  return found;
}

}  // namespace dispatchprobe::analysis

#include <algorithm>
#include <set>
#include <utility>

#include "analysis/rules/phrases.hpp"

namespace dispatchprobe::analysis {
namespace {

// Threads that each run whole steps and wait for their own results do not depend on each other.
std::size_t count_independent_threads(const SteadyPart& window) {
  std::set<Index> threads;
  for (const Iteration& step : window.steps) threads.insert(step.thread);
  return window.by_thread ? threads.size() : 1;
}

void blame_threads(const Graph& graph, const Task& task, std::size_t threads, Diagnosis& found) {
  found.provable = true;
  found.headline = fmt::format("Your {} threads share one stream, so they take turns.", threads);
  found.summary = fmt::format(
      "Each thread runs {} of its own, and all their kernels go into {}.", plural_of(noun_of(graph)),
      graph.stream(task).role == StreamRole::legacy_default ? "the default stream"
                                                            : fmt::format("stream {}", graph.stream(task).id));
  found.advice = "give each thread a non-blocking stream of its own, and issue both its copies and its kernels in it.";
}

// Kernels that leave room for each other, and yet wait in one stream for another thread's.
std::optional<Diagnosis> detect_threads_in_line(const Subject& subject, std::size_t threads) {
  const Graph& graph = subject.graph;
  Tally spared;  // the time of each kernel that others could have run in
  std::vector<Index> calls;
  std::vector<Index> last_threads(graph.trace.streams.size(), no_index);
  for (Index index = 0; index < graph.tasks.size(); ++index) {
    const Task& task = graph.tasks[index];
    if (task.busy_as != Cause::kernel || task.step == no_index || !graph.on_device(task)) continue;
    const Index thread = graph.steps[task.step].thread;
    if (std::exchange(last_threads[graph.operation(task).stream], thread) == thread || task.gate == no_index) continue;
    const double needed = std::max<double>(task.share, 1.0 / static_cast<double>(threads));
    spared.add(index, scaled(span_of(task).length(), 1 - needed), graph.iteration_of(task));
    calls.push_back(graph.operation(task).call);
  }
  const double gain = share_of(spared.total_ns, graph.window.span.length());
  if (gain < problem_gain || graph.window.paced()) return std::nullopt;
  const Task& task = graph.tasks[spared.worst];
  Diagnosis found{.evidence = evidence_of(spared, span_of(task)),
                  .strategy = StrategyId::spread,
                  .cost = gain,
                  .known_gain = gain,
                  .calls = std::move(calls)};
  blame_threads(graph, task, threads, found);
  found.summary +=
      fmt::format(" {} needs only {} of the GPU.", capitalized(name_of_task(graph, task)), format_percent(task.share));
  add_stream(found.evidence, "stream", graph, task);
  return found;
}

// Data goes from an upload to a kernel to a download. An event against that direction only guards a buffer's reuse.
// Returns the copy of such a pair, if this task waited for one.
const Task* copy_in_turn(const Graph& graph, const Task& task) {
  if (task.gate == no_index || graph.edges[task.gate].link != Link::event) return nullptr;
  const Task& awaited = graph.tasks[graph.edges[task.gate].from];
  if (task.resource == Resource::upload && awaited.busy_as == Cause::kernel) return &task;
  return awaited.resource == Resource::download && task.busy_as == Cause::kernel ? &awaited : nullptr;
}

std::optional<Diagnosis> detect_streams_in_turns(const Subject& subject) {
  const Graph& graph = subject.graph;
  // Few programs have such pairs, and keeping every kernel's span costs memory.
  if (std::ranges::count_if(graph.tasks, [&](const Task& task) { return copy_in_turn(graph, task) != nullptr; }) < 2)
    return std::nullopt;
  Coverage kernels;
  for (const Task& task : graph.tasks) {
    if (task.busy_as == Cause::kernel && graph.on_device(task)) kernels.add(span_of(task));
  }
  Tally exposed;
  Nanos kernels_alone = kernels.total();
  std::vector<Index> calls;
  for (Index index = 0; index < graph.tasks.size(); ++index) {
    const Task& task = graph.tasks[index];
    if (crosses_host_link(graph.operation(task))) kernels_alone -= kernels.within(span_of(task));
    const Task* copy = copy_in_turn(graph, task);
    if (copy == nullptr) continue;
    exposed.add(index, span_of(*copy).length() - kernels.within(span_of(*copy)), graph.iteration_of(task));
    calls.push_back(graph.operation(task).call);
  }
  const double gain = subject.predictor.within_bounds(subject.share(std::min(exposed.total_ns, kernels_alone)));
  if (gain < problem_gain) return std::nullopt;
  const Task& task = graph.tasks[exposed.worst];
  return Diagnosis{
      .headline = "Events make the copies and the kernels take turns, so they do not overlap.",
      .summary = fmt::format("{} waits for {}, {}, as where both use one buffer. The recording cannot show whether a "
                             "second buffer would do.",
                             capitalized(in_its_stream(graph, task)),
                             in_its_stream(graph, graph.tasks[graph.edges[task.gate].from]), how_often(graph, exposed)),
      .evidence = evidence_of(exposed, span_of(task)),
      .strategy = StrategyId::spread,
      .advice =
          "alternate between two buffers, each with its own events, so that one is copied while a kernel uses "
          "the other.",
      .provable = false,
      .cost = gain,
      .known_gain = gain,
      .calls = std::move(calls)};
}

}  // namespace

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
  if (all == 0) return std::nullopt;
  if (share_of(std::ranges::max(by_stream), all) < nearly_all) return detect_streams_in_turns(subject);
  const std::size_t threads = count_independent_threads(graph.window);
  // Since the gain is a guess, it has to be a large one, and not come from overlapping host functions.
  if (chunks.count == 0 || subject.predictor.gain(Fix::spread) < problem_gain ||
      (subject.booked(Cause::callback) > 0 && subject.predictor.gain(Fix::spread, Fix::events) < least_gain))
    return threads > 1 ? detect_threads_in_line(subject, threads) : std::nullopt;

  const Task& task = graph.tasks[chunks.worst];
  Diagnosis found{.headline = "Everything is in one stream, so nothing overlaps.",
                  .evidence = evidence_of(chunks, span_of(task)),
                  .strategy = StrategyId::spread,
                  .provable = false};
  found.summary = fmt::format(
      "Stream {} alternates between copies and kernels {}, and copies take {} of its time. The recording cannot show "
      "whether the pieces depend on each other.",
      graph.stream(task).id, how_often(graph, {chunks.count + 1}), format_percent(share_of(copying, all)));
  if (threads > 1) blame_threads(graph, task, threads, found);
  add_stream(found.evidence, "stream", graph, task);
  for (const Task& each : graph.tasks) {
    if (each.opens_chunk && graph.on_device(each)) found.calls.push_back(graph.operation(each).call);
  }
  return found;
}

}  // namespace dispatchprobe::analysis

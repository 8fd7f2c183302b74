#include <algorithm>

#include "analysis/graph/stages.hpp"

namespace dispatchprobe::analysis {
namespace {

constexpr std::size_t fewest_launches_in_a_graph = 4;   // twice what the graph costs
constexpr std::uint64_t smallest_chunk = 4 * kibibyte;  // less is a flag or a result, on which the next step depends

// Calls `close` with each thread's longest runs of steps in which every one `extends` the run so far.
template <typename Extends, typename Close>
void for_each_run(Graph& graph, Extends extends, Close close) {
  std::vector<std::vector<Index>> runs(graph.trace.threads.size());
  for (Index index = 0; index < graph.steps.size(); ++index) {
    const Step& step = graph.steps[index];
    std::vector<Index>& run = runs[step.thread];
    if (!run.empty() && (step.call == no_index || !extends(run, step))) {
      close(run);
      run.clear();
    }
    if (step.call != no_index && extends(run, step)) run.push_back(index);
  }
  for (const std::vector<Index>& run : runs) close(run);
}

// A step that reads back every few launches would need as many graphs, and the host decides between them.
void mark_chopped_runs(Graph& graph) {
  constexpr std::size_t many_a_step = 8;
  constexpr Index short_run = 16;  // operations
  const std::vector<Index> waits = find_read_backs(graph);
  if (graph.window.of_passes || graph.window.steps.empty() || waits.size() < many_a_step * graph.window.iterations())
    return;
  for (std::size_t index = 1; index < waits.size(); ++index) {
    const Step& first = graph.steps[waits[index - 1]];
    const Step& last = graph.steps[waits[index]];
    if (first.thread != last.thread || last.first_task - first.first_task > short_run) continue;
    for (Index step = waits[index]; step != waits[index - 1] && graph.steps[step].activity != Activity::pause;
         step = graph.steps[step].previous)
      graph.steps[step].chopped = true;
  }
}

void mark_capturable_runs(Graph& graph) {
  const auto extends = [&](const std::vector<Index>& run, const Step& step) {
    const CallKind kind = graph.trace.calls[step.call].kind;
    const bool pooled = kind == CallKind::pool_allocate || kind == CallKind::pool_release;
    const bool passing = step.activity == Activity::ordering || step.activity == Activity::other || pooled;
    const bool launches =
        step.activity == Activity::issue && (step.wait == Wait::none || step.wait == Wait::full_queue);
    if (step.activity == Activity::other && span_of(step).length() >= graph.dispatch_gap) return false;
    return (launches || passing) && !step.chopped && (run.empty() || !(step.stalled || step.compiles || step.pages));
  };
  for_each_run(graph, extends, [&](const std::vector<Index>& run) {
    const auto launches = std::ranges::count_if(run, [&](Index index) { return graph.steps[index].issues; });
    if (static_cast<std::size_t>(launches) < fewest_launches_in_a_graph) return;
    for (const Index index : run) graph.steps[index].capturable = true;
    graph.steps[run.front()].opens_run = true;
  });
  for (Task& task : graph.tasks) task.capturable = task.step != no_index && graph.steps[task.step].capturable;
}

bool is_small_copy(const Graph& graph, const Task& task) {
  const Operation& operation = graph.operation(task);
  if (operation.kind != OperationKind::copy || task.in_graph || operation.copy_count > 1) return false;
  if (operation.bytes == no_bytes) return span_of(task).length() <= small_copy_time;
  return operation.bytes <= (operation.direction == CopyDirection::on_device ? small_on_device : small_over_link);
}

void mark_mergeable_copies(Graph& graph) {
  const auto direction = [&](const Step& step) { return graph.operation(graph.tasks[step.first_task]).direction; };
  const auto extends = [&](const std::vector<Index>& run, const Step& step) {
    if (!run.empty() && step.stalled) return false;
    if (!step.issues)
      return !run.empty() && step.activity == Activity::sync && graph.steps[run.back()].issues &&
             graph.trace.calls[step.call].kind == CallKind::stream_sync && step.wait != Wait::closing;
    return is_small_copy(graph, graph.tasks[step.first_task]) &&
           (run.empty() || direction(graph.steps[run.front()]) == direction(step));
  };
  for_each_run(graph, extends, [&](const std::vector<Index>& run) {
    const auto copies = std::ranges::count_if(run, [&](Index index) { return graph.steps[index].issues; });
    if (static_cast<std::size_t>(copies) < fewest_copies_to_merge) return;
    for (const Index index : std::span(run).subspan(1)) {
      Step& step = graph.steps[index];
      step.mergeable = step.issues || index != run.back();  // the merged copy is still waited for
      if (step.issues) graph.tasks[step.first_task].mergeable = true;
    }
  });
}

void mark_chunks(Graph& graph) {
  const auto is_bulk = [&](const Task& task, Resource engine) {
    return task.resource == engine && graph.operation(task).bytes >= smallest_chunk;
  };
  struct Chunk {
    bool has_kernel = false;
    bool downloaded = false;
  };
  std::vector<Chunk> chunks(graph.trace.streams.size());
  for (Task& task : graph.tasks) {
    Chunk& chunk = chunks[graph.operation(task).stream];
    const bool kernel = task.busy_as == Cause::kernel;
    task.opens_chunk =
        !task.in_graph && chunk.has_kernel && (is_bulk(task, Resource::upload) || (kernel && chunk.downloaded));
    if (task.opens_chunk) chunk = {};
    chunk.has_kernel = chunk.has_kernel || kernel;
    chunk.downloaded = chunk.downloaded || (chunk.has_kernel && is_bulk(task, Resource::download));
  }
}

// The best that large pinned copies reach here.
double link_speed(const Graph& graph, const Gpu* gpu) {
  double best = 0;
  for (const Task& task : graph.tasks) {
    const Operation& operation = graph.operation(task);
    const Nanos length = span_of(operation).length();
    if (!crosses_host_link(operation) || task.pageable || operation.bytes == no_bytes || operation.bytes < mebibyte ||
        length == 0)
      continue;
    best = std::max(best, static_cast<double>(operation.bytes) / static_cast<double>(length));
  }
  return best > 0 ? best : usual_link_bytes_per_ns(gpu == nullptr ? 0 : gpu->compute_major.value_or(0));
}

}  // namespace

std::vector<Index> find_read_backs(const Graph& graph) {
  const auto downloads = [&](const Step& step) {
    return step.issues && graph.tasks[step.first_task].resource == Resource::download;
  };
  std::vector<Index> waits;
  for (Index index = 0; index < graph.steps.size(); ++index) {
    const Step& step = graph.steps[index];
    if (step.wait != Wait::requested || (!step.issues && step.previous == no_index)) continue;
    const Step& copy = step.issues ? step : graph.steps[step.previous];
    if (downloads(copy) && (step.issues || copy.wait != Wait::requested)) waits.push_back(index);
  }
  return waits;
}

void mark_opportunities(Graph& graph) {
  mark_chopped_runs(graph);
  mark_capturable_runs(graph);
  mark_mergeable_copies(graph);
  mark_chunks(graph);
  const Gpu* gpu = find_gpu(graph.trace, graph.window.scope.device);
  graph.link_bytes_per_ns = link_speed(graph, gpu);
  graph.one_copy_engine = gpu != nullptr && gpu->async_engines == 1;
}

}  // namespace dispatchprobe::analysis

#include <algorithm>
#include <array>

#include "analysis/graph/stages.hpp"

// A few latencies stand in for every recorded start: from submission to start for each kind of task, and from one
// task's end to the next one's start for each pair of kinds.
namespace dispatchprobe::analysis {
namespace {

constexpr std::size_t task_kinds = 4;  // kernel, upload, download, other
constexpr std::size_t routes = 3;      // within a stream, between streams, within a CUDA graph
constexpr std::size_t first_boundary_class = 2 * task_kinds;
constexpr std::size_t latency_classes = first_boundary_class + routes * task_kinds * task_kinds;

constexpr Nanos longest_latency = 100 * microsecond;  // WSL2's are about 40
constexpr Nanos jitter = 10 * microsecond;
// For a class that the recording has no sample of, as when the host never gets ahead.
constexpr Nanos usual_submission = 3 * microsecond;
constexpr Nanos usual_boundary = 1'300;

struct Latency {
  Nanos mean = 0;
  Nanos limit = 0;  // a longer delay has some other cause
};

std::size_t kind_number(const Task& task) {
  if (task.resource == Resource::upload) return 1;
  if (task.resource == Resource::download) return 2;
  return task.busy_as == Cause::kernel || task.busy_as == Cause::communication ? 0 : 3;
}

std::size_t submission_class(const Task& task) { return kind_number(task) + (task.in_graph ? task_kinds : 0); }

std::size_t boundary_class(const Graph& graph, const Edge& edge, const Task& task) {
  const Task& from = graph.tasks[edge.from];
  const bool one_launch = task.in_graph && graph.operation(from).call == graph.operation(task).call;
  const std::size_t route = one_launch ? 2 : (edge.link == Link::stream ? 0 : 1);
  return first_boundary_class + (route * task_kinds + kind_number(from)) * task_kinds + kind_number(task);
}

bool began_inside_call(const Graph& graph, const Task& task) {
  return task.step != no_index && graph.steps[task.step].end > task.start;
}

Latency fit_class(std::vector<Nanos>& samples, Nanos usual) {
  if (samples.empty()) return {usual, 3 * usual + jitter};
  const Nanos limit = 3 * quantile(samples, 0.25) + jitter;
  Nanos sum = 0;
  Nanos count = 0;
  for (const Nanos sample : samples) {
    if (sample > limit) continue;
    sum += sample;
    ++count;
  }
  return {sum / count, limit};
}

// A sample counts only where one constraint clearly let go last.
std::array<Latency, latency_classes> fit_classes(const Graph& graph) {
  std::array<std::vector<Nanos>, latency_classes> samples;
  for (Index index = 0; index < graph.tasks.size(); ++index) {
    const Task& task = graph.tasks[index];
    if (task.after_callback) continue;
    const Edge* last = nullptr;
    for (const Edge& edge : graph.edges_of(index)) {
      if (last == nullptr || graph.released(edge) > graph.released(*last)) last = &edge;
    }
    const Nanos submitted = graph.submitted(task);
    const Nanos released = last == nullptr ? no_time : graph.released(*last);
    const Nanos delay = std::max<Nanos>(0, task.start - std::max(submitted, released));
    if (delay > longest_latency) continue;
    if (released <= submitted) {
      if (task.step != no_index && !began_inside_call(graph, task)) samples[submission_class(task)].push_back(delay);
    } else if (!last->overlaps && released > submitted + jitter) {
      samples[boundary_class(graph, *last, task)].push_back(delay);
    }
  }
  std::array<Latency, latency_classes> latencies;
  for (std::size_t index = 0; index < latency_classes; ++index) {
    latencies[index] = fit_class(samples[index], index < first_boundary_class ? usual_submission : usual_boundary);
  }
  return latencies;
}

}  // namespace

void fit_latencies(Graph& graph) {
  const std::array<Latency, latency_classes> latencies = fit_classes(graph);
  // With no launch on record, nothing shows that a task was queued in time.
  const bool launches_known =
      std::ranges::any_of(graph.tasks, [&](const Task& task) { return graph.operation(task).call != no_index; });
  for (Index index = 0; index < graph.tasks.size(); ++index) {
    Task& task = graph.tasks[index];
    Latency gate = latencies[submission_class(task)];
    if (task.step == no_index || began_inside_call(graph, task)) gate.mean = 0;
    task.latency = static_cast<std::int32_t>(gate.mean);
    task.gate = no_index;
    Nanos expected = graph.submitted(task) + gate.mean;
    Nanos excusable = graph.submitted(task) + gate.limit;
    const auto count = static_cast<Index>(graph.edges_of(index).size());
    for (Index at = task.first_edge; at < task.first_edge + count; ++at) {
      Edge& edge = graph.edges[at];
      const Latency latency = edge.overlaps ? Latency{0, jitter} : latencies[boundary_class(graph, edge, task)];
      if (!edge.overlaps) edge.offset = launches_known ? latency.mean : 0;
      excusable = std::max(excusable, graph.released(edge) + latency.limit);
      if (graph.tasks[edge.from].end + edge.offset <= expected) continue;
      expected = graph.tasks[edge.from].end + edge.offset;
      task.gate = at;
    }
    const bool held = task.start > excusable || task.after_callback || !launches_known;
    task.held_ns = held ? Span{expected, task.start}.length() : 0;
  }
}

}  // namespace dispatchprobe::analysis

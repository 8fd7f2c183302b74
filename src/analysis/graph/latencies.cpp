#include <algorithm>
#include <array>
#include <queue>

#include "analysis/graph/stages.hpp"

// A few latencies stand in for every recorded start: from submission to start for each kind of task, and from one
// task's end to the next one's start for each pair of kinds.
namespace dispatchprobe::analysis {
namespace {

constexpr std::size_t task_kinds = 4;  // kernel, upload, download, other
constexpr std::size_t routes = 3;      // within a stream, between streams, within a CUDA graph
constexpr std::size_t first_boundary_class = 2 * task_kinds;
constexpr std::size_t latency_classes = first_boundary_class + routes * task_kinds * task_kinds;

constexpr Nanos jitter = 10 * microsecond;  // delays scatter by this much with no cause
constexpr std::size_t enough_samples = 10;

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

struct Delay {
  const Edge* last = nullptr;  // none where the submission came last
  Nanos ns = 0;
};

// From the last of a task's constraints to its start. Nothing where that is plainly more than latency.
std::optional<Delay> delay_of(const Graph& graph, Index index) {
  const Task& task = graph.tasks[index];
  Delay delay;
  Nanos released = graph.submitted(task);
  for (const Edge& edge : graph.edges_of(index)) {
    if (graph.released(edge) <= released) continue;
    released = graph.released(edge);
    delay.last = &edge;
  }
  delay.ns = Span{released, task.start}.length();
  return task.after_callback || delay.ns > longest_latency ? std::nullopt : std::optional(delay);
}

using Latencies = std::array<Latency, latency_classes>;

void fit_submissions(const Graph& graph, Latencies& latencies) {
  std::array<std::vector<Nanos>, first_boundary_class> samples;
  for (Index index = 0; index < graph.tasks.size(); ++index) {
    const Task& task = graph.tasks[index];
    const std::optional<Delay> delay = delay_of(graph, index);
    if (delay && delay->last == nullptr && task.step != no_index && !began_inside_call(graph, task))
      samples[submission_class(task)].push_back(delay->ns);
  }
  for (std::size_t index = 0; index < samples.size(); ++index)
    latencies[index] = fit_class(samples[index], usual_submission);
}

// No pause between two tasks is shorter than the latency between them, whatever the second one waited for.
class ShortestPauses {
 public:
  void add(Nanos pause) {
    if (pauses_.size() == enough_samples && pause >= pauses_.top()) return;
    pauses_.push(pause);
    sum_ += pause;
    if (pauses_.size() <= enough_samples) return;
    sum_ -= pauses_.top();
    pauses_.pop();
  }

  Nanos mean() const { return sum_ / std::max<Nanos>(1, std::ssize(pauses_)); }

 private:
  std::priority_queue<Nanos> pauses_;
  Nanos sum_ = 0;
};

// A task that was submitted only just before its predecessor ended may have been waiting for either. Such close calls
// count only where most of them started too late for the submission to explain.
void fit_boundaries(const Graph& graph, Latencies& latencies) {
  struct Samples {
    std::vector<Nanos> clear;
    std::vector<Nanos> close;
    std::size_t late = 0;  // of the close ones
    ShortestPauses shortest;
  };
  std::array<Samples, latency_classes> classes;
  for (Index index = 0; index < graph.tasks.size(); ++index) {
    const Task& task = graph.tasks[index];
    for (const Edge& edge : graph.edges_of(index)) {
      const Nanos pause = task.start - graph.released(edge);
      if (!edge.overlaps && pause > 0) classes[boundary_class(graph, edge, task)].shortest.add(pause);
    }
    const std::optional<Delay> delay = delay_of(graph, index);
    if (!delay || delay->last == nullptr || delay->last->overlaps) continue;
    Samples& samples = classes[boundary_class(graph, *delay->last, task)];
    const Nanos submitted = graph.submitted(task);
    if (graph.released(*delay->last) > submitted + jitter) {
      samples.clear.push_back(delay->ns);
    } else {
      samples.close.push_back(delay->ns);
      samples.late += task.start - submitted > 2 * latencies[submission_class(task)].mean ? 1 : 0;
    }
  }
  for (std::size_t index = first_boundary_class; index < latency_classes; ++index) {
    auto& [clear, close, late, shortest] = classes[index];
    if (2 * late > close.size()) clear.insert(clear.end(), close.begin(), close.end());
    latencies[index] = fit_class(clear, usual_boundary);
    // A host that is seldom ahead gets there through a hiccup, and the few samples are then hiccups too.
    if (!clear.empty() && clear.size() < enough_samples)
      latencies[index].mean = std::min(latencies[index].mean, shortest.mean());
  }
}

}  // namespace

void fit_latencies(Graph& graph) {
  Latencies latencies;
  fit_submissions(graph, latencies);
  fit_boundaries(graph, latencies);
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

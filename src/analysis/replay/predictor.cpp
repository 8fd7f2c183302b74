#include "analysis/replay/predictor.hpp"

#include <algorithm>

#include "analysis/critical_path.hpp"
#include "analysis/replay/own_pace.hpp"
#include "analysis/replay/replay.hpp"

namespace dispatchprobe::analysis {
namespace {

Nanos unbooked_time(const Step& step) {
  return step.lead + std::max<Nanos>(0, step.tail) - Graph::overstay(step) - step.tracer_in_call - step.loading;
}

bool is_traced_call(const Step& step) { return step.call != no_index && step.activity != Activity::sync; }

// The host's extra time in the traced passes, shared among their calls.
Nanos measured_cost_per_call(const Graph& graph, const Trial& baseline) {
  Nanos traced = 0;
  Nanos calls = 0;
  for (const Step& step : graph.steps) {
    if (!is_traced_call(step)) continue;
    const Nanos in_pass = step.start - graph.window.iteration(graph.window.iteration_at(step.start)).start;
    traced += unbooked_time(step) + std::min(in_pass, step.gap - step.tracer_in_gap);
    ++calls;
  }
  const Nanos untraced = baseline.host_ns * static_cast<Nanos>(graph.window.iterations());
  return calls == 0 ? 0 : std::max<Nanos>(0, traced - untraced) / calls;
}

// What a replay without the host's extra time still has over the baseline, shared among the critical path's boundaries.
Nanos measured_cost_per_boundary(const Graph& graph, const Trial& baseline) {
  Nanos boundaries = 0;
  walk_critical_path(graph,
                     [&](const PathSegment& segment) { boundaries += segment.cause == Cause::dependency ? 1 : 0; });
  const Nanos excess =
      replay(graph, Fix::no_tracer).value_or(0) - baseline.pass_ns * static_cast<Nanos>(graph.window.iterations());
  return boundaries == 0 ? 0 : std::clamp<Nanos>(excess / boundaries, 0, 2 * cost_of_latency_times);
}

void charge_calls(Graph& graph, Nanos per_call, double largest_share) {
  graph.tracer_per_node = typical_cost_per_node;
  std::vector<Index> nodes(graph.steps.size(), 0);
  for (const Task& task : graph.tasks) {
    if (task.in_graph && task.step != no_index) ++nodes[task.step];
  }
  for (Index index = 0; index < graph.steps.size(); ++index) {
    Step& step = graph.steps[index];
    if (!is_traced_call(step)) continue;
    const Nanos own = std::max<Nanos>(0, unbooked_time(step));
    // Untraced, launching a graph costs about the same whatever its size.
    const Nanos for_nodes =
        std::min(most_host_cost_per_node * nodes[index], std::max<Nanos>(0, own - 10 * microsecond));
    step.tracer_in_call += for_nodes + std::min(per_call, scaled(own - for_nodes, largest_share));
  }
}

// Recording slows all of an interpreter's work, through the caches, so the same share comes off each call and short
// gap. The share is found in a few rounds, since the critical path shifts as the host gets faster.
void charge_host(Graph& graph, Nanos cost) {
  constexpr double most_of_the_host = 0.6;  // more would be other work, or noise
  const Nanos target = replay(graph, {}).value_or(0) - cost;
  double left = 1;
  for (int round = 0; round < 3; ++round) {
    const Nanos excess = replay(graph, Fix::no_tracer).value_or(0) - target;
    Nanos on_path = 0;
    walk_critical_path(graph, [&](const PathSegment& segment) {
      const bool issuing = segment.cause == Cause::host || segment.cause == Cause::launch;
      if (issuing && segment.step != no_index && !graph.steps[segment.step].stalled) on_path += segment.span.length();
    });
    const double share = std::min(share_of(excess, on_path), 1 - (1 - most_of_the_host) / left);
    if (share < 0.01) return;
    left *= 1 - share;
    for (Step& step : graph.steps) {
      if (!step.stalled && !step.compiles) step.tracer_in_gap += scaled(step.gap - step.tracer_in_gap, share);
      if (is_traced_call(step) && step.wait == Wait::none)
        step.tracer_in_call += scaled(std::max<Nanos>(0, unbooked_time(step)), share);
    }
  }
}

bool has_unexplained_delays(const Graph& graph) {
  return std::ranges::any_of(graph.tasks,
                             [](const Task& task) { return task.held_ns > 0 && task.held_by == Cause::unexplained; }) ||
         std::ranges::any_of(graph.steps, [](const Step& step) { return Graph::overstay(step) > 0; });
}

// A paced program's time is that of its steps, beside and between which other work may run.
bool is_of_a_step(const Graph& graph, const Task& task) {
  if (task.step == no_index) return false;
  const Step& call = graph.steps[task.step];
  const Iteration& step = graph.window.steps[graph.window.iteration_at(call.start)];
  return call.thread == step.thread && call.start >= step.calls.start && call.start < step.calls.end &&
         task.end <= step.span.end;
}

}  // namespace

const Trial* baseline_of(const Graph& graph) {
  const Trace& trace = graph.trace;
  if (!graph.window.of_passes || trace.trials.empty()) return nullptr;
  const Trial& first = trace.trials.front();
  return first.skipped || first.pass_ns <= 0 ? nullptr : &first;
}

UntracedBasis charge_tracer(Graph& graph) {
  constexpr double most_of_a_call = 0.8;  // the call itself takes some time
  constexpr double typical_share = 0.35;  // a faster host runs the tracer faster too
  const Provenance& provenance = graph.trace.provenance;
  if (const Trial* baseline = baseline_of(graph)) {
    charge_calls(graph, measured_cost_per_call(graph, *baseline), most_of_a_call);
    graph.tracer_per_boundary = measured_cost_per_boundary(graph, *baseline);
    return UntracedBasis::measured;
  }
  if (std::ranges::any_of(graph.tasks, [&](const Task& task) { return graph.operation(task).submitted != no_time; }))
    graph.tracer_per_boundary = cost_of_latency_times;
  if (provenance.tracer == Tracer::dispatchprobe) graph.tracer_per_migration = cost_per_migration;
  if (const std::optional<Nanos> cost = recording_cost_per_step(graph)) {
    charge_host(graph, *cost * std::ssize(graph.window.steps));
    return UntracedBasis::measured;
  }
  // Recording costs a framework up to ten times what it costs the loop that calibrates, which takes no Python lines.
  const bool understated =
      !provenance.framework.empty() ||
      std::ranges::any_of(graph.trace.stacks, [](const Stack& stack) { return !stack.empty() && stack.back().python; });
  if (provenance.tracer_cost_per_call) {
    charge_calls(graph, std::max<Nanos>(0, *provenance.tracer_cost_per_call), most_of_a_call);
    return understated ? UntracedBasis::upper_bound : UntracedBasis::calibrated;
  }
  if (is_frameworks_own(provenance.tracer)) {
    // The profiler's own cost is unknown, but a graph's nodes are traced by CUPTI as under any other tool.
    if (graph.trace.machine.vendor == Vendor::nvidia) charge_calls(graph, 0, 0);
    return UntracedBasis::upper_bound;
  }
  charge_calls(graph, typical_cost_per_call, typical_share);
  return understated ? UntracedBasis::upper_bound : UntracedBasis::typical;
}

Predictor::Predictor(const Graph& graph) : graph_(graph), untraced_(graph.window.working_time()) {
  const std::optional<Nanos> explained = replay(graph, Fix::only_explained);
  if (explained && untraced_ > 0) {
    error_ = share_of(*explained - untraced_, untraced_);
    const Nanos unchanged = has_unexplained_delays(graph) ? replay(graph, {}).value_or(*explained) : *explained;
    replayed_untraced_ = std::min(unchanged, replay(graph, Fix::no_tracer).value_or(unchanged));
    untraced_ = std::max<Nanos>(1, untraced_ - scaled(untraced_, share_of(unchanged - replayed_untraced_, unchanged)));
  }
  std::vector<CoveredTime> by_stream(graph.trace.streams.size());
  for (const Task& task : graph.tasks) {
    if (task.busy_as != Cause::kernel || !graph.on_device(task) || graph.window.of_passes) continue;
    if (graph.window.paced() && !is_of_a_step(graph, task)) continue;
    CoveredTime& running = by_stream[graph.operation(task).stream];
    running.add(span_of(task));
    kernel_time_ = std::max(kernel_time_, running.total());
  }
  std::vector<Span> communication;
  for (const Task& task : graph.tasks) {
    if (task.busy_as == Cause::communication && graph.on_device(task)) communication.push_back(span_of(task));
  }
  communication_time_ = union_of(std::move(communication)).total();
  std::vector<Nanos> by_thread(graph.trace.threads.size());
  for (const Step& step : graph.steps) {
    if (step.stalled && !graph.window.paced())
      host_work_ = std::max(host_work_, by_thread[step.thread] += step.gap - step.tracer_in_gap);
  }
  if (const Trial* baseline = baseline_of(graph))
    untraced_ = baseline->pass_ns * static_cast<Nanos>(graph.window.iterations());
}

double Predictor::within_bounds(double gain) const {
  constexpr double least_left = 0.01;
  return std::min(gain, 1 - std::clamp(share_of(kernel_time_, untraced_), least_left, 1.0));
}

Nanos Predictor::after(Fixes fixes) const {
  if (fixes.empty() || !error_) return untraced_;
  const auto [entry, is_new] = known_.try_emplace(fixes, untraced_);
  if (!is_new) return entry->second;
  const Nanos saved = replayed_untraced_ - replay(graph_, fixes | Fix::no_tracer).value_or(replayed_untraced_);
  Nanos time = scaled(untraced_, 1 - share_of(saved, replayed_untraced_));
  // Scaling to the recording must not undercut what the replay kept.
  if (!fixes.shares(Fix::spread | Fix::prefetch_managed)) time = std::max(time, std::min(untraced_, kernel_time_));
  if (fixes.has(Fix::prefetch)) time = std::max(time, std::min(untraced_, host_work_ / producers()));
  if (fixes.has(Fix::overlap_communication)) time = std::max(time, std::min(untraced_, communication_time_));
  return entry->second = std::max<Nanos>(1, time);
}

}  // namespace dispatchprobe::analysis

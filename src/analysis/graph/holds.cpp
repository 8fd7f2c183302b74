#include <algorithm>
#include <map>

#include "analysis/graph/stages.hpp"

// Names the cause of each delay that no other task accounts for, or leaves it unexplained.
namespace dispatchprobe::analysis {
namespace {

constexpr std::size_t fewest_time_slices = 3;  // one or two waits may be anything
constexpr Nanos flush_to_start = 2 * longest_latency;
constexpr Nanos short_parent = 200 * microsecond;  // a kernel that only launches others

bool batches_launches(DriverModel model) {
  return model == DriverModel::wddm || model == DriverModel::wsl2 || model == DriverModel::mcdm;
}

Span hold_of(const Task& task) { return {task.start - task.held_ns, task.start}; }

// Whether the host began a call, or one that asks after the GPU, just before this time.
bool follows_call(const Graph& graph, Span span, bool must_ask) {
  const auto& calls = graph.trace.calls;
  auto call = std::ranges::upper_bound(calls, span.end, {}, &Call::start);
  for (int tried = 0; tried < 4 && call != calls.begin(); ++tried) {
    --call;
    if (call->start < std::max(span.start, span.end - flush_to_start)) break;
    if (!must_ask || is_sync(call->kind) || call->kind == CallKind::query) return true;
  }
  return false;
}

bool held_by_driver(const Graph& graph, const Task& task) {
  const Operation& operation = graph.operation(task);
  // An early submission time clears the driver. A late one proves nothing: on an H100 it is taken only when the GPU
  // comes to the kernel, whatever held it up.
  if (operation.submitted != no_time && operation.submitted <= task.start - task.held_ns / 2) return false;
  if (operation.call == no_index) return false;
  const DriverModel model = graph.trace.machine.driver_model;
  if (task.after_unknown_wait || (task.in_graph && task.gate != no_index)) return false;
  if (batches_launches(model)) return task.gate == no_index || follows_call(graph, hold_of(task), false);
  return model == DriverModel::unknown && task.gate == no_index && !task.in_graph &&
         task.held_ns >= shortest_time_slice && follows_call(graph, hold_of(task), true);
}

// When a host function is known to have been pending. Streams that share its channel stand still then too.
Coverage time_in_callbacks(const Graph& graph) {
  std::vector<Span> spans;
  for (const Task& task : graph.tasks) {
    if (task.after_callback) spans.push_back(hold_of(task));
  }
  for (const Step& step : graph.steps) {
    if (step.after_callback) spans.push_back({step.end - step.tail, step.end});
  }
  return union_of(std::move(spans));
}

Cause direct_cause(const Graph& graph, const Task& task, const Coverage& callbacks) {
  const Step* step = task.step == no_index ? nullptr : &graph.steps[task.step];
  if (task.after_callback) return Cause::callback;
  if (step != nullptr && step->end > task.start)
    return task.busy_as == Cause::copy && !task.in_graph ? Cause::copy : Cause::launch;
  if (callbacks.within(hold_of(task)) * 2 > task.held_ns) return Cause::callback;
  return held_by_driver(graph, task) ? Cause::driver : Cause::unexplained;
}

// Kernels launched from the device leave no record, so their parent seems short and is always followed by a delay.
std::vector<bool> find_parents(const Graph& graph) {
  std::vector<std::int64_t> votes(graph.trace.names.size(), 0);
  for (const Task& task : graph.tasks) {
    if (task.gate == no_index) continue;
    const Task& before = graph.tasks[graph.edges[task.gate].from];
    const bool suspect = task.held_ns > 0 && span_of(before).length() < short_parent;
    if (before.busy_as == Cause::kernel) votes[graph.operation(before).name] += suspect ? 1 : -4;
  }
  std::vector<bool> parents(votes.size());
  for (std::size_t name = 0; name < votes.size(); ++name) parents[name] = votes[name] > 0;
  return parents;
}

void find_time_slices(Graph& graph, const TaskOrder& order) {
  std::vector<Task*> suspects;
  std::vector<bool> parents;
  std::map<int, Nanos> busy_until;
  for (const Index index : order.by_start()) {
    Task& task = graph.tasks[index];
    Nanos& until = busy_until.try_emplace(graph.stream(task).device, graph.window.span.start).first->second;
    const Nanos idle = std::min(task.held_ns, task.start - until);
    until = std::max(until, task.end);
    if (idle < shortest_time_slice || task.held_by != Cause::unexplained) continue;
    // A graph may hold host nodes and loops that leave no record, and some tracers lose its kernels.
    if (task.after_unknown_wait || task.in_graph || graph.operation(task).call == no_index) continue;
    if (task.gate != no_index) {
      if (parents.empty()) parents = find_parents(graph);
      const Task& before = graph.tasks[graph.edges[task.gate].from];
      if (before.in_graph || (before.busy_as == Cause::kernel && parents[graph.operation(before).name])) continue;
    }
    suspects.push_back(&task);
  }
  if (suspects.size() < fewest_time_slices || !graph.migrations.empty()) return;
  for (Task* task : suspects) task->held_by = Cause::shared;
}

}  // namespace

void explain_holds(Graph& graph, const TaskOrder& order) {
  const Coverage callbacks = time_in_callbacks(graph);
  Coverage syncs;
  for (const Step& step : graph.steps) {
    if (step.activity == Activity::sync) syncs.add(span_of(step));
  }
  for (Task& task : graph.tasks) {
    if (task.held_ns == 0) continue;
    task.held_by = direct_cause(graph, task, callbacks);
    task.held_in_sync = syncs.within(hold_of(task)) * 2 > task.held_ns;
  }
  find_time_slices(graph, order);
}

}  // namespace dispatchprobe::analysis

#include <algorithm>

#include "analysis/graph/stages.hpp"

namespace dispatchprobe::analysis {
namespace {

constexpr Nanos noticeable_call = 50 * microsecond;  // a shorter one is like any other work of the host
constexpr Nanos shortest_polling_sleep = millisecond;
constexpr Index fewest_polls = 4;  // libraries ask once or twice in passing

std::vector<Issued> add_tasks(Graph& graph) {
  const Trace& trace = graph.trace;
  std::vector<Index> operations;
  for (Index index = 0; index < trace.operations.size() && trace.operations[index].start <= graph.window.span.end;
       ++index) {
    const Operation& operation = trace.operations[index];
    const Stream& stream = trace.streams[operation.stream];
    if (stream.process != graph.window.scope.process || !span_of(operation).meets(graph.window.span)) continue;
    if (!operation.migration) {
      operations.push_back(index);
    } else if (graph.window.scope.holds(stream)) {
      graph.migrations.push_back(index);
    }
  }
  std::vector<Issued> order = in_issue_order(trace, operations);
  graph.tasks.reserve(order.size());
  graph.origins.resize(trace.names.size());
  std::vector<bool> classified(trace.names.size());
  for (const Issued& issued : order) {
    const Operation& operation = trace.operations[issued.operation];
    const Span span = span_of(operation).within(graph.window.span);
    Task task{.start = span.start, .end = span.end, .operation = issued.operation};
    task.in_graph = operation.in_graph || operation.whole_graph ||
                    (operation.call != no_index && trace.calls[operation.call].kind == CallKind::graph_launch);
    task.pageable = is_pageable(operation);
    if (operation.kind == OperationKind::kernel) {
      if (!classified[operation.name])
        graph.origins[operation.name] = origin_of(trace.names[operation.name], graph.communication);
      classified[operation.name] = true;
      if (graph.origins[operation.name] == KernelOrigin::communication) task.busy_as = Cause::communication;
    } else {
      task.busy_as = operation.kind == OperationKind::copy ? Cause::copy : Cause::memset;
    }
    graph.tasks.push_back(task);
  }
  return order;
}

Activity activity_of(CallKind kind) {
  switch (kind) {
    case CallKind::launch:
    case CallKind::copy_async:
    case CallKind::copy_blocking:
    case CallKind::memset:
    case CallKind::graph_launch: return Activity::issue;
    case CallKind::graph_capture:
    case CallKind::graph_instantiate:
    case CallKind::graph_update: return Activity::graph_building;
    case CallKind::host_function:
    case CallKind::event_record:
    case CallKind::stream_wait: return Activity::ordering;
    case CallKind::event_sync:
    case CallKind::stream_sync:
    case CallKind::device_sync: return Activity::sync;
    case CallKind::pool_allocate:
    case CallKind::pool_release:
    case CallKind::allocate:
    case CallKind::release: return Activity::allocation;
    case CallKind::load_module:
    case CallKind::create_context: return Activity::loading;
    case CallKind::query:
    case CallKind::other: break;
  }
  return Activity::other;
}

// A captured call, or one that adds nodes, uploads a graph or destroys one.
bool builds_graph(Activity activity, std::string_view name, bool capturing) {
  if (activity == Activity::other) return name.find("Graph") != std::string_view::npos;
  return capturing && (activity == Activity::issue || activity == Activity::ordering);
}

class StepMaker {
 public:
  StepMaker(Graph& graph, std::span<const Issued> order)
      : graph_(graph), order_(order), threads_(graph.trace.threads.size()) {}

  void add(Index index) {
    const Call& call = graph_.trace.calls[index];
    const std::string_view name = graph_.trace.names[call.name];
    ThreadState& thread = threads_[call.thread];
    if (call.kind == CallKind::graph_capture) thread.capturing = name.find("Begin") != std::string_view::npos;
    if (!span_of(call).meets(graph_.window.span)) return;

    while (next_task_ < order_.size() && order_[next_task_].calls_begun <= index) ++next_task_;
    add_pauses_before(call.start);
    const Span span = span_of(call).within(graph_.window.span);
    Step step{.start = span.start,
              .end = span.end,
              .call = index,
              .thread = call.thread,
              .first_task = next_task_,
              .activity = activity_of(call.kind)};
    claim_tasks(step);
    if (step.issues) {
      step.activity = Activity::issue;  // whatever the call is named
      thread.has_issued = true;
    } else if (call.kind == CallKind::query) {
      add_poll(thread, step);
      return;
    } else if (builds_graph(step.activity, name, thread.capturing)) {
      step.activity = Activity::graph_building;
    } else if (step.activity == Activity::other && span.length() < noticeable_call) {
      return;
    }
    step.instantiates = call.kind == CallKind::graph_instantiate ||
                        (step.activity == Activity::graph_building && name.ends_with("Destroy"));
    thread.polls = 0;
    append(thread, step);
  }

  // Where the window outlasts the GPU's work, a last step carries the host's time up to its end.
  void close() {
    const Nanos end = graph_.window.span.end;
    next_task_ = static_cast<Index>(order_.size());
    add_pauses_before(end);
    if (std::ranges::any_of(graph_.tasks, [&](const Task& task) { return task.end == end && graph_.on_device(task); }))
      return;
    ThreadState* last = nullptr;
    for (ThreadState& thread : threads_) {
      if (thread.has_issued &&
          (last == nullptr || graph_.steps[thread.last_step].end > graph_.steps[last->last_step].end))
        last = &thread;
    }
    if (last == nullptr) return;
    const Index thread = graph_.steps[last->last_step].thread;
    append(*last,
           {.start = end, .end = end, .thread = thread, .first_task = next_task_, .activity = Activity::window_end});
  }

 private:
  struct ThreadState {
    Index last_step = no_index;
    Index polls = 0;  // queries since its last other step
    Nanos polled_until = 0;
    bool capturing = false;
    bool has_issued = false;
  };

  void add_pauses_before(Nanos time) {
    const std::vector<Pause>& pauses = graph_.window.pauses;
    for (; next_pause_ < pauses.size() && pauses[next_pause_].span.start < time; ++next_pause_) {
      const auto [span, asleep, thread] = pauses[next_pause_];
      threads_[thread].polls = 0;
      append(threads_[thread], {.start = span.start,
                                .end = span.end,
                                .lead = Span{asleep, span.length()}.length(),
                                .thread = thread,
                                .first_task = next_task_,
                                .activity = Activity::pause});
    }
  }

  void claim_tasks(Step& step) {
    for (Index index = next_task_; index < order_.size() && order_[index].calls_begun == step.call + 1; ++index) {
      Task& task = graph_.tasks[index];
      if (graph_.operation(task).call != step.call) continue;
      task.step = static_cast<Index>(graph_.steps.size());
      step.issues = true;
      step.pageable = step.pageable || (task.pageable && !task.in_graph);
    }
  }

  // A run of queries becomes one step, which may turn out to be a wait. A watchdog's thread issues nothing.
  void add_poll(ThreadState& thread, const Step& step) {
    if (!thread.has_issued) return;
    const bool slept = thread.polls > 0 && step.start - thread.polled_until >= shortest_polling_sleep;
    thread.polled_until = step.end;
    if (slept && thread.polls + 1 < fewest_polls) {
      Step late = step;
      late.activity = Activity::other;
      append(thread, late);
    }
    if (++thread.polls == fewest_polls) append(thread, step);
    if (thread.polls > fewest_polls)
      graph_.steps[thread.last_step].end = std::max(step.end, graph_.steps[thread.last_step].end);
  }

  void append(ThreadState& thread, Step step) {
    step.previous = thread.last_step;
    thread.last_step = static_cast<Index>(graph_.steps.size());
    graph_.steps.push_back(step);
  }

  Graph& graph_;
  std::span<const Issued> order_;
  std::vector<ThreadState> threads_;
  Index next_task_ = 0;
  std::size_t next_pause_ = 0;
};

}  // namespace

void add_tasks_and_steps(Graph& graph) {
  const Trace& trace = graph.trace;
  const std::vector<Issued> order = add_tasks(graph);
  const auto last = std::ranges::upper_bound(trace.calls, graph.window.span.end, {}, &Call::start);
  const auto count = static_cast<Index>(last - trace.calls.begin());
  graph.steps.reserve(count + graph.window.pauses.size() +
                      1);  // pages that stay untouched cost nothing, whereas growing would copy
  StepMaker maker(graph, order);
  for (Index index = 0; index < count; ++index) {
    if (trace.threads[trace.calls[index].thread].process == graph.window.scope.process) maker.add(index);
  }
  maker.close();
}

}  // namespace dispatchprobe::analysis

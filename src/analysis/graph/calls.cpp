#include <algorithm>
#include <utility>

#include "analysis/graph/stages.hpp"

// Waits are blamed as observed: a call counts as one because it returned just after the GPU did something.
namespace dispatchprobe::analysis {
namespace {

constexpr std::uint64_t largest_value = 64;  // bytes

Nanos measure_issue_cost(const Graph& graph) {
  std::vector<Nanos> lengths;
  for (const Step& step : graph.steps) {
    if (step.issues && !step.pageable && span_of(step).length() <= highest_issue_cost)
      lengths.push_back(span_of(step).length());
  }
  return lengths.empty() ? usual_issue_cost : quantile(lengths, 0.5);
}

std::vector<bool> first_launches(const Trace& trace, Index process) {
  std::vector<bool> first(trace.calls.size());
  std::vector<bool> seen(trace.names.size());
  for (const Operation& operation : trace.operations) {
    if (operation.kind != OperationKind::kernel || seen[operation.name] ||
        trace.streams[operation.stream].process != process)
      continue;
    seen[operation.name] = true;
    if (operation.call != no_index) first[operation.call] = true;
  }
  return first;
}

class CallTimer {
 public:
  CallTimer(Graph& graph, const TaskOrder& order)
      : graph_(graph), order_(order), first_launches_(first_launches(graph.trace, graph.window.scope.process)) {}

  void run() {
    for (Index index = 0; index < graph_.steps.size(); ++index) {
      const std::span<const Index> stated = graph_.awaited_by(index);
      Step& step = graph_.steps[index];
      step.first_awaited = static_cast<Index>(awaited_.size());
      awaited_.insert(awaited_.end(), stated.begin(), stated.end());
      if (step.issues) {
        time_issue(step);
      } else if (step.call != no_index && kind_of(step) == CallKind::query) {
        time_polling(step);
      } else if (step.activity == Activity::loading) {
        step.loading = span_of(step).length();
      }
      if (step.released_by != no_index && graph_.tasks[step.released_by].end <= step.submitted())
        step.released_by = no_index;
      step.tail = step.end - (step.released_by == no_index ? step.submitted() : graph_.tasks[step.released_by].end);
    }
    graph_.awaited = std::move(awaited_);
  }

 private:
  CallKind kind_of(const Step& step) const { return graph_.trace.calls[step.call].kind; }

  void await(Step& step, Index task, Wait wait) {
    awaited_.push_back(task);
    step.released_by = task;
    step.wait = wait;
  }

  // The last to end of those that the task had to follow, if that was well into the call.
  Index blocker_within(const Step& step) const {
    Index blocker = no_index;
    Nanos latest = step.start + graph_.issue_cost;
    for (const Edge& edge : graph_.edges_of(step.first_task)) {
      const Nanos end = graph_.tasks[edge.from].end;
      if (end <= latest || end > step.end || edge.overlaps) continue;
      latest = end;
      blocker = edge.from;
    }
    return blocker;
  }

  void time_issue(Step& step) {
    const Task& task = graph_.tasks[step.first_task];
    const Nanos length = span_of(step).length();
    // Work that began inside the call had been handed over by then.
    step.lead = span_of(step).clamp(task.start) - step.start;
    const bool slow = length > 4 * graph_.issue_cost + 10 * microsecond;
    if (task.busy_as == Cause::copy && !task.in_graph && time_blocking_copy(step, slow)) return;
    if (first_launches_[step.call] && step.lead >= std::max(shortest_load, 10 * graph_.issue_cost) &&
        !is_queue_deep(step)) {
      step.loading = step.lead - graph_.issue_cost;
      loaded_until_ = std::max(loaded_until_, step.end);
    } else if (!task.in_graph && task.end <= step.end && step.end - task.end < prompt_return && is_synchronous(task)) {
      await(step, step.first_task, Wait::requested);
    } else if (slow && step.start < loaded_until_ && step.lead > graph_.issue_cost) {
      step.loading = Span{step.start + graph_.issue_cost, std::min(loaded_until_, step.submitted())}
                         .length();  // the loader's lock
    } else if (slow && is_queue_deep(step)) {
      const Index done = order_.last_ending_in({step.start + graph_.issue_cost, step.end},
                                               [&](Index other) { return other < step.first_task; });
      if (done == no_index) return;
      step.lead = std::min(step.lead, graph_.issue_cost);
      await(step, done, Wait::full_queue);
    }
  }

  bool is_queue_deep(const Step& step) const { return step.first_task > order_.ended_by(step.start) + deep_queue; }

  // A short kernel may end inside its launch by chance.
  bool is_synchronous(const Task& task) const {
    return setting_of(graph_.trace, launch_blocking_variable) == "1" || span_of(task).length() > prompt_return;
  }

  bool time_blocking_copy(Step& step, bool slow) {
    const Task& task = graph_.tasks[step.first_task];
    const bool download = graph_.operation(task).direction == CopyDirection::to_host;
    const bool by_request = kind_of(step) == CallKind::copy_blocking;
    if (!by_request && !task.pageable && !slow) return false;
    const bool finished = task.end <= step.end + (download ? clock_tolerance(step) : 0);
    const bool under_way = task.pageable && step.end - task.start > prompt_return;
    const Index blocker = blocker_within(step);
    const bool staged = (task.pageable || by_request) && slow && blocker != no_index;
    if (!finished && !under_way && !staged) return false;
    // A pinned copy that ends inside a slow call has merely been overtaken, unless the call sat out its stream.
    if (!by_request && !task.pageable && blocker == no_index) return false;

    if (blocker != no_index) step.lead = std::min(step.lead, graph_.issue_cost);
    // The host fetches a flag or a scalar in order to read it, so it would have to wait for pinned memory too.
    const bool wants_result = download && (by_request || graph_.operation(task).bytes <= largest_value);
    const Wait wait = task.pageable && !wants_result ? Wait::pageable : Wait::requested;
    await(step, finished || under_way ? step.first_task : blocker, wait);
    return true;
  }

  // A loop of queries that stops when the GPU runs dry of the thread's work is a sync by other means.
  void time_polling(Step& step) {
    const Nanos patience = std::max(prompt_return, std::min(span_of(step).length() / 4, longest_wake_up));
    const Index done = order_.last_ending_in({std::max(step.start, step.end - patience), step.end},
                                             [&](Index task) { return task < step.first_task; });
    if (done == no_index || span_of(step).length() < prompt_return / 3) return;
    step.activity = Activity::sync;
    await(step, done, Wait::requested);
  }

  Graph& graph_;
  const TaskOrder& order_;
  std::vector<bool> first_launches_;
  std::vector<Index> awaited_;
  Nanos loaded_until_ = no_time;
};

void mark_closing_waits(Graph& graph) {
  constexpr std::size_t never = std::numeric_limits<std::size_t>::max();
  std::vector<std::size_t> next_issue(graph.trace.threads.size(), never);  // the pass of each thread's next launch
  for (auto step = graph.steps.rbegin(); step != graph.steps.rend(); ++step) {
    if (step->call == no_index) continue;
    std::size_t& next = next_issue[step->thread];
    const std::size_t pass = graph.window.iteration_at(step->start);
    if (step->issues) next = pass;
    if (step->activity == Activity::sync && next > pass) step->wait = Wait::closing;
  }
}

// A pool releases what lies above its threshold in the next sync. The allocation after that is then slow.
void mark_pool_trims(Graph& graph) {
  struct Pool {
    bool has_free_memory = false;
    Step* sync = nullptr;
  };
  std::vector<Pool> pools(graph.trace.threads.size());
  for (Step& step : graph.steps) {
    if (step.call == no_index) continue;
    Pool& pool = pools[step.thread];
    const CallKind kind = graph.trace.calls[step.call].kind;
    if (kind == CallKind::pool_release) pool.has_free_memory = true;
    if (step.activity == Activity::sync && pool.has_free_memory) pool = {.sync = &step};
    if (kind != CallKind::pool_allocate || pool.sync == nullptr) continue;
    std::exchange(pool.sync, nullptr)->trims_pool = span_of(step).length() > highest_issue_cost;
  }
}

// A sync straight after a pageable copy shows that the program wanted to wait, so pinning would not free the host.
// But PyTorch adds that sync to every upload that lacks non_blocking, and there the two go together.
void pair_copies_with_syncs(Graph& graph) {
  for (Step& step : graph.steps) {
    if (step.activity != Activity::sync || step.wait != Wait::requested || step.previous == no_index) continue;
    Step& copy = graph.steps[step.previous];
    if (!copy.pageable) continue;
    const bool upload = graph.operation(graph.tasks[copy.first_task]).direction == CopyDirection::to_device;
    if (upload && !graph.trace.provenance.framework.empty()) {
      step.wait = Wait::pageable;
    } else if (copy.wait == Wait::pageable) {
      copy.wait = Wait::requested;
    }
  }
}

}  // namespace

void time_calls(Graph& graph, const TaskOrder& order) {
  graph.issue_cost = measure_issue_cost(graph);
  CallTimer(graph, order).run();
  if (graph.window.of_passes) mark_closing_waits(graph);
  pair_copies_with_syncs(graph);
  mark_pool_trims(graph);
}

}  // namespace dispatchprobe::analysis

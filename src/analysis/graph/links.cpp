#include <algorithm>
#include <map>
#include <utility>

#include "analysis/graph/stages.hpp"

// Follows the calls in order, as the driver did. A link is kept only where the recorded times agree with it.
namespace dispatchprobe::analysis {
namespace {

constexpr std::size_t most_links = 64;   // of one kind, into one task or step
constexpr Nanos rounding = microsecond;  // old profilers write whole microseconds

class Linker {
 public:
  Linker(Graph& graph, const TaskOrder& order)
      : graph_(graph),
        trace_(graph.trace),
        order_(order),
        streams_(trace_.streams.size()),
        threads_(trace_.threads.size()) {
    find_stream_predecessors();
    graph_.edges.reserve(graph_.tasks.size());
  }

  void run() {
    for (Index index = 0; index < graph_.steps.size(); ++index) {
      Step& step = graph_.steps[index];
      link_tasks_before(step.first_task);
      step.first_awaited = static_cast<Index>(graph_.awaited.size());
      if (step.call != no_index) follow_call(index);
    }
    link_tasks_before(static_cast<Index>(graph_.tasks.size()));
  }

 private:
  struct StreamState {
    Index last = no_index;       // the task that ends last
    std::vector<Index> pending;  // of other streams, which its next task must wait for
    Index last_step = 0;
    bool callback = false;
    bool unknown_wait = false;
    bool since_legacy = false;  // it has had work since the legacy stream last did
  };
  struct ThreadState {
    Index last_task = no_index;
    bool unknown_wait = false;
  };
  struct DeviceState {
    Index last_legacy = no_index;
    std::vector<Index> blocking_streams;  // those with work since then
    std::map<Index, Index> last_in_channel;
  };
  struct EventRecord {
    Index call = 0;
    Index first = 0;  // into recorded_
    Index count = 0;
    bool after_callback = false;
  };

  // By start, since two threads may reach a stream in another order than that in which their calls began.
  void find_stream_predecessors() {
    predecessors_.resize(graph_.tasks.size());
    std::vector<Index> last(trace_.streams.size(), no_index);
    for (const Index task : order_.by_start()) {
      Index& latest = last[graph_.operation(graph_.tasks[task]).stream];
      predecessors_[task] = latest;
      keep_later(latest, task);
    }
  }

  void keep_later(Index& latest, Index task) const {
    if (latest == no_index || graph_.tasks[task].end >= graph_.tasks[latest].end) latest = task;
  }

  void link_tasks_before(Index end) {
    for (; next_task_ < end; ++next_task_) {
      Task& task = graph_.tasks[next_task_];
      task.first_edge = static_cast<Index>(graph_.edges.size());
      link_stream(task);
      link_events(task);
      link_default_stream(task);
      link_channel(task);
      keep_later(last_of_all_, next_task_);
    }
  }

  void link_if_kept(const Task& task, Index from, Link link, bool inferred = false) {
    if (from == no_index || graph_.operation(graph_.tasks[from]).stream == graph_.operation(task).stream) return;
    const Task& earlier = graph_.tasks[from];
    if (earlier.end > task.start + rounding || earlier.start > task.start) return;
    graph_.edges.push_back({.from = from, .link = link, .inferred = inferred});
  }

  void link_stream(const Task& task) {
    const Index from = predecessors_[next_task_];
    if (from == no_index) return;
    const Nanos gap = task.start - graph_.tasks[from].end;
    graph_.edges.push_back({.offset = std::min<Nanos>(gap, 0), .from = from, .overlaps = gap < -rounding / 4});
  }

  void link_events(Task& task) {
    const Index stream_index = graph_.operation(task).stream;
    StreamState& stream = streams_[stream_index];
    for (const Index from : stream.pending) link_if_kept(task, from, Link::event);
    stream.pending.clear();
    task.after_callback = std::exchange(stream.callback, false);
    task.after_unknown_wait = std::exchange(stream.unknown_wait, false) || last_unknown_wait_ > stream.last_step;
    keep_later(stream.last, next_task_);
    if (task.step == no_index) return;

    stream.last_step = task.step + 1;
    // A thread that waits on some event and then changes streams is most likely passing on its last result.
    ThreadState& thread = threads_[trace_.calls[graph_.steps[task.step].call].thread];
    const bool changes_stream =
        thread.last_task != no_index && graph_.operation(graph_.tasks[thread.last_task]).stream != stream_index;
    if (changes_stream && std::exchange(thread.unknown_wait, false))
      link_if_kept(task, thread.last_task, Link::event, true);
    thread.last_task = next_task_;
  }

  void link_default_stream(Task& task) {
    const Stream& stream = graph_.stream(task);
    if (stream.role == StreamRole::legacy_default) {
      DeviceState& device = devices_[stream.device];
      std::size_t links = 0;
      for (const Index other : device.blocking_streams) {
        if (links++ < most_links) link_if_kept(task, streams_[other].last, Link::default_stream);
        streams_[other].since_legacy = false;
        task.after_callback = task.after_callback || streams_[other].callback;
      }
      device.blocking_streams.clear();
      device.last_legacy = next_task_;
    } else if (stream.role == StreamRole::blocking &&
               !std::exchange(streams_[graph_.operation(task).stream].since_legacy, true)) {
      DeviceState& device = devices_[stream.device];
      link_if_kept(task, device.last_legacy, Link::default_stream);
      if (device.last_legacy != no_index &&
          streams_[graph_.operation(graph_.tasks[device.last_legacy]).stream].callback)
        task.after_callback = true;
      device.blocking_streams.push_back(graph_.operation(task).stream);
    }
  }

  // A channel is a queue. A copy waits for the one ahead to end, and a kernel only for it to start.
  void link_channel(const Task& task) {
    const Operation& operation = graph_.operation(task);
    if (operation.channel == no_index || task.in_graph) return;
    auto& channels = devices_[graph_.stream(task).device].last_in_channel;
    const Index from = std::exchange(channels.try_emplace(operation.channel, no_index).first->second, next_task_);
    if (from == no_index) return;
    const Task& ahead = graph_.tasks[from];
    if (task.busy_as == Cause::copy && ahead.busy_as == Cause::copy) {
      link_if_kept(task, from, Link::copy_queue);
    } else if (graph_.operation(ahead).stream != operation.stream && ahead.start <= task.start) {
      graph_.edges.push_back(
          {.offset = ahead.start - ahead.end, .from = from, .link = Link::channel, .overlaps = true});
    }
  }

  void follow_call(Index index) {
    Step& step = graph_.steps[index];
    const Call& call = trace_.calls[step.call];
    if (step.activity == Activity::sync) {
      follow_sync(step, call);
    } else if (call.kind == CallKind::release) {
      if (await_all(step)) step.wait = Wait::release;
    } else if (step.activity != Activity::ordering) {
      return;
    } else if (call.kind == CallKind::event_record) {
      record_event(step, call);
    } else if (call.kind == CallKind::stream_wait) {
      wait_for_event(index, call);
    } else if (const Index stream = stream_or_latest(call); stream != no_index) {
      streams_[stream].callback = true;
      with_callbacks_.push_back(stream);
    }
  }

  Index stream_or_latest(const Call& call) const {
    const Index last = threads_[call.thread].last_task;
    return call.stream != no_index || last == no_index ? call.stream : graph_.operation(graph_.tasks[last]).stream;
  }

  void record_event(const Step& step, const Call& call) {
    if (call.stream == no_index) return;
    const StreamState& stream = streams_[call.stream];
    const auto first = static_cast<Index>(recorded_.size());
    recorded_.insert(recorded_.end(), stream.pending.begin(), stream.pending.end());
    if (stream.last != no_index) recorded_.push_back(stream.last);
    events_.push_back({step.call, first, static_cast<Index>(recorded_.size()) - first, stream.callback});
  }

  // Null where the recording does not say what the event stands for.
  const EventRecord* event_of(const Call& waiting) const {
    const auto found = std::ranges::lower_bound(events_, waiting.event_record, {}, &EventRecord::call);
    return found == events_.end() || found->call != waiting.event_record ? nullptr : &*found;
  }

  std::span<const Index> tasks_of(const EventRecord& event) const {
    return std::span(recorded_).subspan(event.first, event.count);
  }

  // Whether the sync sits out host functions, which are then over.
  bool ends_callbacks(const Call& call) {
    if (const EventRecord* event = event_of(call)) return event->after_callback;
    if (call.kind != CallKind::device_sync) {
      const Index stream = stream_or_latest(call);
      return stream != no_index && std::exchange(streams_[stream].callback, false);
    }
    bool any = false;
    for (const Index stream : std::exchange(with_callbacks_, {}))
      any |= std::exchange(streams_[stream].callback, false);
    return any;
  }

  void wait_for_event(Index index, const Call& call) {
    const EventRecord* event = event_of(call);
    if (call.stream == no_index) {
      last_unknown_wait_ = index + 1;
      threads_[call.thread].unknown_wait = true;
    } else if (event == nullptr) {
      streams_[call.stream].unknown_wait = true;
    } else {
      std::vector<Index>& pending = streams_[call.stream].pending;
      streams_[call.stream].callback |= event->after_callback;
      for (const Index task : tasks_of(*event)) {
        if (pending.size() < most_links && std::ranges::find(pending, task) == pending.end()) pending.push_back(task);
      }
    }
  }

  bool ended_in_time(const Step& step, Index task) const {
    return task != no_index && graph_.tasks[task].end <= step.end + clock_tolerance(step);
  }

  void await(Step& step, Index task) {
    if (!ended_in_time(step, task)) return;
    graph_.awaited.push_back(task);
    keep_later(step.released_by, task);
  }

  bool await_all(Step& step) {
    step.awaits_all = ended_in_time(step, last_of_all_);
    if (step.awaits_all) step.released_by = last_of_all_;
    return step.awaits_all;
  }

  void follow_sync(Step& step, const Call& call) {
    step.wait = Wait::requested;
    step.after_callback = ends_callbacks(call);
    if (call.kind == CallKind::device_sync && await_all(step)) return;
    const EventRecord* event = event_of(call);
    if (call.kind == CallKind::stream_sync && call.stream != no_index) {
      await(step, streams_[call.stream].last);
      for (const Index task : streams_[call.stream].pending) await(step, task);
    } else if (event != nullptr) {
      for (const Index task : tasks_of(*event)) await(step, task);
    } else if (call.kind != CallKind::event_sync) {
      await(step, threads_[call.thread].last_task);
    }
    // Where that leaves the return unexplained, it waited for whatever finished just before.
    const Nanos explained =
        step.released_by == no_index ? step.start : std::max(step.start, graph_.tasks[step.released_by].end);
    const bool stated = call.stream != no_index || event != nullptr;
    if (step.end - explained < (stated ? longest_wake_up / 4 : 5 * microsecond)) return;
    await(step,
          order_.last_ending_in({explained, step.end + rounding}, [&](Index task) { return task < step.first_task; }));
  }

  Graph& graph_;
  const Trace& trace_;
  const TaskOrder& order_;
  std::vector<StreamState> streams_;
  std::vector<ThreadState> threads_;
  std::map<int, DeviceState> devices_;
  std::vector<Index> predecessors_;
  std::vector<EventRecord> events_;
  std::vector<Index> recorded_;
  std::vector<Index> with_callbacks_;  // streams, since the last device sync
  Index next_task_ = 0;
  Index last_of_all_ = no_index;
  Index last_unknown_wait_ = 0;  // steps up to and including the latest wait whose stream is unknown
};

}  // namespace

void add_stated_links(Graph& graph, const TaskOrder& order) { Linker(graph, order).run(); }

}  // namespace dispatchprobe::analysis

#include "twin/transcriber.hpp"

#include <algorithm>
#include <map>
#include <utility>

#include "twin/script.hpp"
#include "twin/streams.hpp"

namespace dispatchprobe::twin {
namespace {

using analysis::Activity;
using analysis::Link;
using analysis::Wait;

constexpr Nanos own_wake_up = 10 * microsecond;  // the twin's waits take about this long to return by themselves
constexpr Nanos long_copy = 200 * microsecond;
constexpr Nanos longest_host_step = second;

class Transcriber {
 public:
  Transcriber(const analysis::Graph& graph, const Excerpt& excerpt, Pace pace)
      : graph_(graph),
        excerpt_(excerpt),
        pace_(pace),
        hosts_(find_hosts()),
        streams_(graph, excerpt, result_.plan),
        work_(graph, excerpt, pace, result_.plan),
        script_(result_.plan, hosts_.size()) {}

  Transcript run() {
    for (Index index = excerpt_.first_step; index < excerpt_.end_step; ++index) {
      const auto host = hosts_.find(thread_of(index));
      if (host == hosts_.end()) continue;
      follow(host->second, index);
      host->second.last_step = index;
      if (const auto place = script_.last(host->second.number)) ends_[index] = *place;
    }
    for (auto& [thread, host] : hosts_) close(host);
    script_.finish();
    result_.names = work_.names();
    result_.stand_ins = work_.stand_ins();
    result_.crowded = work_.crowded();
    return std::move(result_);
  }

 private:
  using Place = Script::Place;

  // A recorded thread that issues work.
  struct Host {
    std::size_t number = 0;
    Index stream = no_index;  // the plan's, of its latest work, or else of its first
    Index last_step = no_index;
    Nanos owed = 0;      // its time since the last step that was written down
    Nanos building = 0;  // likewise, spent on graphs
    bool instantiated = false;
    std::optional<Place> rebuilt_graph;
    std::vector<Index> live_buffers;
    std::vector<Index> idle_buffers;
  };

  const Call& call_of(const analysis::Step& step) const { return graph_.trace.calls[step.call]; }

  Index thread_of(Index index) const {
    const analysis::Step& step = graph_.steps[index];
    return step.thread;
  }

  std::map<Index, Host> find_hosts() const {
    std::map<Index, Host> hosts;
    for (Index index = excerpt_.first_step; index < excerpt_.end_step; ++index) {
      if (!tasks_of(graph_, index).empty()) hosts.try_emplace(thread_of(index), Host{.number = hosts.size()});
    }
    return hosts;
  }

  Nanos less_tracer(Nanos time, Nanos tracer) const {
    return std::max<Nanos>(0, time - (pace_ == Pace::untraced ? tracer : 0));
  }
  Nanos lead_of(const analysis::Step& step) const { return less_tracer(step.lead, step.tracer_in_call); }
  Nanos tail_of(const analysis::Step& step) const {
    return less_tracer(step.tail, std::max<Nanos>(0, step.tracer_in_call - step.lead));
  }
  static Nanos wake_up_of(const analysis::Step& step) {
    return std::clamp(step.tail, own_wake_up, analysis::longest_wake_up) - own_wake_up;
  }

  Place write(Host& host, Index stream, Action action) {
    return script_.add(host.number,
                       {.stream = stream, .action = std::move(action), .pace = std::exchange(host.owed, 0)});
  }

  // Time that is no part of issuing becomes a step of its own, so that it stays when a graph takes the launches.
  void write_host_work(Host& host) {
    result_.host_work_ns += host.owed;
    for (Nanos left = std::exchange(host.owed, 0); left > 0; left -= longest_host_step)
      write(host, no_index, work_.host_work(std::min(left, longest_host_step)));
  }

  void follow_gap(Host& host, Index index) {
    const analysis::Step& step = graph_.steps[index];
    Nanos gap = step.gap;
    if (const auto source = ends_.find(step.handoff); source != ends_.end()) {
      script_.add(host.number, {no_index, Sync{script_.signal_after(source->second)}});
      host.owed = 0;
    } else if (host.last_step != no_index) {
      gap = analysis::Span{graph_.steps[host.last_step].end, step.start}.length();
    } else if (excerpt_.first_step > 0) {
      const Nanos start = std::min(graph_.steps[excerpt_.first_step - 1].end, graph_.steps[excerpt_.first_step].start);
      gap = analysis::Span{start, step.start}.length();
    }
    const bool stalled = gap - step.tracer_in_gap >= graph_.dispatch_gap;
    const bool builds = step.activity == Activity::graph_building && host.building > 0 && !stalled;
    (builds ? host.building : host.owed) += less_tracer(gap, step.tracer_in_gap);
    if (stalled) write_host_work(host);
  }

  void follow(Host& host, Index index) {
    const analysis::Step& step = graph_.steps[index];
    follow_gap(host, index);
    if (step.call == no_index) return;
    if (const std::vector<Index> tasks = tasks_of(graph_, index); !tasks.empty()) return issue(host, step, tasks);
    if (step.activity == Activity::sync) return wait(host, index);
    const Nanos own = lead_of(step) + tail_of(step);
    if (step.activity == Activity::graph_building) {
      host.building += own;
      host.instantiated |= call_of(step).kind == CallKind::graph_instantiate;
    } else if (step.activity == Activity::ordering) {
      host.owed += own;
      order(host, step);
    } else if (call_of(step).kind == CallKind::allocate && is_released_later(index)) {
      write_host_work(host);
      host.owed = own;
      allocate(host);
    } else if (call_of(step).kind == CallKind::release && (step.wait == Wait::release || !host.live_buffers.empty())) {
      release(host, step, own);
    } else {
      host.owed += own;
      if (analysis::span_of(step).length() - step.tracer_in_call < graph_.dispatch_gap) return;
      result_.long_calls_ns += own;
      write_host_work(host);
    }
  }

  // The orders that no written event gives, but that the timing showed.
  void await_inferred(Host& host, Index task, Index stream) {
    for (const analysis::Edge& edge : graph_.edges_of(task)) {
      const auto source = places_.find(edge.from);
      const bool orders = edge.inferred && !edge.overlaps && (edge.link == Link::event || edge.link == Link::unknown);
      if (orders && source != places_.end() && script_.at(source->second).stream != stream)
        script_.add(host.number, {stream, WaitEvent{script_.event_after(source->second)}});
    }
  }

  Graph graph_of(const Host& host, std::span<const Index> tasks, Index home) {
    Plan nodes;
    Script body(nodes, 1);
    std::map<Index, Index> branches{{streams_.home_of(tasks), home}};
    std::map<Index, Place> places;
    for (const Index task : tasks) {
      const auto [branch, is_new] = branches.try_emplace(graph_.operation(graph_.tasks[task]).stream);
      if (is_new) branch->second = streams_.branch(home, branches.size());
      for (const analysis::Edge& edge : graph_.edges_of(task)) {
        const auto source = places.find(edge.from);
        if (source != places.end() && edge.link != Link::stream && !edge.overlaps)
          body.add(0, {branch->second, WaitEvent{body.event_after(source->second)}});
      }
      places[task] = body.add(0, {branch->second, work_.make(task, {host.number, branch->second})});
    }
    body.finish();
    Graph graph{.body = std::move(nodes.threads.front())};
    std::vector<Index> events(nodes.events.size());  // each record gets an event of the plan's
    for (Step& step : graph.body) {
      if (auto* record = step.as<RecordEvent>()) record->event = events[record->event] = script_.new_event();
      if (auto* waits = step.as<WaitEvent>()) waits->event = events[waits->event];
    }
    return graph;
  }

  Place launch_graph(Host& host, const analysis::Step& step, std::span<const Index> tasks) {
    Graph graph = graph_of(host, tasks, host.stream);
    const bool rebuilt = std::exchange(host.instantiated, false);
    if (rebuilt) {
      write_host_work(host);
      graph.refresh = GraphRefresh::instantiate;
      for (Step& node : graph.body) {
        auto* kernel = node.as<Kernel>();
        if (kernel == nullptr) continue;
        kernel->argument_changes = true;
        kernel->early_start = false;
      }
    }
    host.owed += std::exchange(host.building, 0) + lead_of(step);
    const Place place = write(host, host.stream, std::move(graph));
    if (rebuilt) host.rebuilt_graph = place;
    return place;
  }

  bool is_long_pageable_copy(const analysis::Step& step, std::span<const Index> tasks) const {
    return step.pageable && step.wait != Wait::none && tasks.size() == 1 &&
           analysis::span_of(graph_.tasks[tasks.front()]).length() >= long_copy;
  }

  // Its speed is that of the host's memory, where the twin's one buffer stays in the cache and real batches do not. So
  // it gets its recorded time at least, counted from when its stream is free.
  void copy_pageable(Host& host, const analysis::Step& step, Index task) {
    if (host.owed > long_copy / 4) write_host_work(host);
    script_.add(host.number, {host.stream, Sync{.implied = true}});
    write(host, host.stream, work_.make(task, {host.number, host.stream}));
    host.owed = analysis::span_of(graph_.tasks[task]).length() + std::max<Nanos>(0, step.tail);
    places_[task] = write(host, host.stream, Sync{.implied = true});
  }

  void issue(Host& host, const analysis::Step& step, std::span<const Index> tasks) {
    host.stream = streams_.of(streams_.home_of(tasks));
    const analysis::Task& first = graph_.tasks[tasks.front()];
    if (first.after_callback) end_callbacks(host.stream, own_hold_of(first));
    await_inferred(host, tasks.front(), host.stream);
    if (first.in_graph) {
      const Place place = launch_graph(host, step, tasks);
      for (const Index task : tasks) places_[task] = place;
    } else if (is_long_pageable_copy(step, tasks)) {
      copy_pageable(host, step, tasks.front());
    } else {
      // A pageable copy's call is made for real, staging and all, so its time is not added.
      if (!step.pageable) host.owed += lead_of(step);
      result_.long_calls_ns += step.loading;
      if (step.loading > 0) write_host_work(host);
      for (const Index task : tasks)
        places_[task] = write(host, host.stream, work_.make(task, {host.number, host.stream}));
    }
    last_in_stream_[host.stream] = tasks.back();
    const bool blocking = call_of(step).kind == CallKind::copy_blocking;
    const bool asked = step.wait == Wait::requested && !is_followed_by_sync(step);
    if (asked || (step.wait == Wait::pageable && blocking)) {
      write(host, host.stream, Sync{.implied = !asked});
      host.owed = wake_up_of(step);
    } else if (!step.pageable) {
      host.owed = tail_of(step);
    }
  }

  bool is_followed_by_sync(const analysis::Step& step) const {
    const auto index = static_cast<Index>(&step - graph_.steps.data());
    const bool by_request = call_of(step).kind == CallKind::copy_blocking;
    return excerpt_.holds(index + 1) && graph_.steps[index + 1].previous == index &&
           graph_.steps[index + 1].activity == Activity::sync && !(by_request && graph_.steps[index + 1].stalled);
  }

  std::vector<Nanos> find_callback_ends() const {
    std::vector<Nanos> ends;
    for (const analysis::Task& task : graph_.tasks) {
      if (task.after_callback) ends.push_back(task.start);
    }
    std::ranges::sort(ends);
    return ends;
  }

  // The driver runs host functions one at a time, so a part of the hold may have been other streams'.
  Nanos own_hold_of(const analysis::Task& task) const {
    const auto own = std::ranges::lower_bound(callback_ends_, task.start);
    return own == callback_ends_.begin() ? task.held_ns : std::min(task.held_ns, task.start - *std::prev(own));
  }

  // No tracer times a host function. It lasted as long as it held up what came after it.
  void end_callbacks(Index stream, Nanos held) {
    const auto [first, end] = open_callbacks_.equal_range(stream);
    for (auto open = first; open != end; ++open) {
      script_.at(open->second).as<HostWork>()->duration = std::min(longest_host_step, held / std::distance(first, end));
    }
    open_callbacks_.erase(stream);
  }

  void order(Host& host, const analysis::Step& step) {
    const Call& call = call_of(step);
    const Index stream = streams_.of(call.stream);
    if (call.kind == CallKind::host_function) {
      const Index held = call.stream == no_index ? host.stream : stream;
      if (held != no_index) open_callbacks_.emplace(held, write(host, held, work_.host_work(0)));
    } else if (call.kind == CallKind::event_record) {
      if (stream != no_index) write(host, stream, RecordEvent{events_[step.call] = script_.new_event()});
    } else if (const auto event = events_.find(call.event_record); event != events_.end() && stream != no_index) {
      write(host, stream, WaitEvent{event->second});
    } else if (call.stream == no_index || call.event_record == no_index) {
      ++result_.unknown_waits;
    }
  }

  // Nothing where it waits for work that the twin does not have.
  std::optional<Step> sync_for(const Host& host, const analysis::Step& step, std::span<const Index> awaited) {
    const Call& call = call_of(step);
    if (call.kind == CallKind::device_sync) return Step{no_index, Sync{}};
    if (call.kind == CallKind::stream_sync && call.stream != no_index) {
      const Index stream = streams_.of(call.stream);
      return stream == no_index ? std::nullopt : std::optional(Step{stream, Sync{}});
    }
    if (const auto event = events_.find(call.event_record); event != events_.end())
      return Step{no_index, Sync{event->second}};
    const Index task = step.released_by != no_index || awaited.empty() ? step.released_by : awaited.back();
    if (const auto source = places_.find(task); source != places_.end()) {
      const Index stream = script_.at(source->second).stream;
      const bool is_last = places_.at(last_in_stream_.at(stream)).position == source->second.position;
      return is_last ? Step{stream, Sync{}} : Step{no_index, Sync{script_.event_after(source->second)}};
    }
    if (call.kind == CallKind::stream_sync && host.stream != no_index) return Step{host.stream, Sync{}};
    return std::nullopt;
  }

  void wait(Host& host, Index index) {
    const analysis::Step& step = graph_.steps[index];
    std::optional<Step> sync = sync_for(host, step, graph_.awaited_by(index));
    if (!sync) {
      host.owed += std::clamp<Nanos>(step.tail, 0, analysis::longest_wake_up);
      return;
    }
    sync->as<Sync>()->implied = step.wait == Wait::pageable;
    const bool of_device = call_of(step).kind == CallKind::device_sync;
    const bool ends_callbacks = of_device ? !open_callbacks_.empty() : open_callbacks_.contains(sync->stream);
    if (ends_callbacks) end_callbacks(sync->stream, step.tail);
    while (of_device && !open_callbacks_.empty()) end_callbacks(open_callbacks_.begin()->first, step.tail);
    write(host, sync->stream, std::move(sync->action));
    host.owed = ends_callbacks ? 0 : wake_up_of(step);
  }

  // Releases are taken to match allocations like brackets.
  bool is_released_later(Index allocation) const {
    constexpr int deepest = 256;
    int depth = 1;
    for (Index index = allocation + 1; index < excerpt_.end_step && depth > 0 && depth < deepest; ++index) {
      const analysis::Step& step = graph_.steps[index];
      if (step.activity != Activity::allocation || thread_of(index) != thread_of(allocation)) continue;
      depth += call_of(step).kind == CallKind::allocate ? 1 : call_of(step).kind == CallKind::release ? -1 : 0;
    }
    return depth == 0;
  }

  // The plan's first stream serves for all: only a pool would make it matter.
  void allocate(Host& host) {
    if (host.idle_buffers.empty()) host.idle_buffers.push_back(work_.new_scratch_buffer(scratch_buffers_++));
    host.live_buffers.push_back(host.idle_buffers.back());
    host.idle_buffers.pop_back();
    write(host, 0, Allocate{host.live_buffers.back()});
  }

  void release(Host& host, const analysis::Step& step, Nanos own) {
    write_host_work(host);
    if (host.live_buffers.empty()) allocate(host);
    if (step.wait == Wait::release) write(host, no_index, Sync{.implied = true});
    host.owed = own;
    host.idle_buffers.push_back(host.live_buffers.back());
    host.live_buffers.pop_back();
    write(host, 0, Release{host.idle_buffers.back()});
  }

  // What is left over comes before the next iteration's first step.
  void close(Host& host) {
    (host.rebuilt_graph ? script_.at(*host.rebuilt_graph).pace : host.owed) += host.building;
    if (host.number == 0) host.owed += excerpt_.run_out;
    if (host.owed >= graph_.dispatch_gap) write_host_work(host);
    if (host.number == 0) script_.at({0, 0}).pace += host.owed;
  }

  const analysis::Graph& graph_;
  const Excerpt& excerpt_;
  Pace pace_;
  Transcript result_;
  std::map<Index, Host> hosts_;  // by recorded thread
  StreamMap streams_;
  WorkMaker work_;
  Script script_;
  std::map<Index, Place> places_;  // by task
  std::map<Index, Place> ends_;    // by recorded step: what its thread had written down last
  std::map<Index, Index> events_;  // by the call that recorded it
  std::map<Index, Index> last_in_stream_;
  std::multimap<Index, Place> open_callbacks_;  // by stream, until their time is known
  std::vector<Nanos> callback_ends_ = find_callback_ends();
  std::size_t scratch_buffers_ = 0;
};

}  // namespace

Transcript transcribe(const analysis::Graph& graph, const Excerpt& excerpt, Pace pace) {
  return Transcriber(graph, excerpt, pace).run();
}

}  // namespace dispatchprobe::twin

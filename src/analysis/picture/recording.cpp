#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <numeric>

#include "analysis/critical_path.hpp"
#include "analysis/figures/figures.hpp"
#include "analysis/picture/stages.hpp"
#include "base/text.hpp"

namespace dispatchprobe::analysis {
namespace {

constexpr std::size_t most_stream_lanes = 24;
constexpr std::size_t most_channel_lanes = 16;
constexpr std::size_t most_thread_lanes = 8;
constexpr Nanos must_be_drawn = std::numeric_limits<Nanos>::max();

// The keys with the most time, in their own order. The canvas is told of the rest.
template <typename Key>
std::vector<Key> busiest_keys(const std::map<Key, Nanos>& times, std::size_t most, const char* noun, Canvas& canvas) {
  std::vector<Key> keys;
  keys.reserve(times.size());
  for (const auto& entry : times) keys.push_back(entry.first);
  std::ranges::stable_sort(keys, std::greater{}, [&](const Key& key) { return times.at(key); });
  while (most < keys.size() && times.at(keys[most]) == must_be_drawn) ++most;
  if (keys.size() > most) {
    canvas.note_omission(fmt::format("Of {}, the {} busiest are drawn.", counted(keys.size(), noun), most));
    keys.resize(most);
  }
  std::ranges::sort(keys);
  return keys;
}

void insist_on_examples(const std::vector<Example>& examples, Index Spot::* key, std::map<Index, Nanos>& times) {
  for (const Example& example : examples) {
    for (const auto& spot : {example.blocker, example.subject}) {
      if (spot && (*spot).*key != no_index) times[(*spot).*key] = must_be_drawn;
    }
  }
}

class RecordingPainter {
 public:
  RecordingPainter(const Subject& subject, const std::vector<Example>& examples, Canvas& canvas)
      : subject_(subject),
        trace_(subject.trace),
        graph_(subject.graph),
        examples_(examples),
        canvas_(canvas),
        critical_tasks_(graph_.tasks.size()),
        critical_calls_(trace_.calls.size()),
        by_start_(graph_.tasks.size()),
        lanes_{std::vector(trace_.streams.size(), no_index), std::vector(trace_.threads.size(), no_index)} {
    std::iota(by_start_.begin(), by_start_.end(), Index{0});
    std::ranges::stable_sort(by_start_, {}, [&](Index task) { return graph_.tasks[task].start; });
  }

  LaneIndex paint() {
    draw_iterations(graph_, iteration_bounds(graph_), "traced", false, canvas_);
    if (const Trial* baseline = baseline_of(graph_)) draw_untraced(graph_, *baseline, false, canvas_);
    paint_path_and_gaps();
    paint_threads();
    paint_channels();
    paint_streams();
    paint_migrations();
    return std::move(lanes_);
  }

 private:
  // Marks the segment's task or call as critical, and returns its name.
  NameId note_critical(const PathSegment& segment) {
    if (segment.task != no_index) {
      const Task& task = graph_.tasks[segment.task];
      if (segment.span.start < task.start || segment.cause != task.busy_as) return no_name;
      critical_tasks_[segment.task] = true;
      return canvas_.operation_name(graph_.operation(task));
    }
    if (segment.step == no_index) return no_name;
    const Step& step = graph_.steps[segment.step];
    if (step.call == no_index || segment.span.start < step.start) return no_name;
    // Of a wait only the waking up is on the path, which runs through the work that it waited for.
    critical_calls_[step.call] = step.released_by == no_index;
    return canvas_.recorded_name(trace_.calls[step.call].name);
  }

  void paint_path_and_gaps() {
    struct Piece {
      Nanos start;
      NameId name;
      Cause cause;
    };
    std::vector<Piece> backwards;
    walk_critical_path(graph_, [&](const PathSegment& segment) {
      backwards.push_back({segment.span.start, note_critical(segment), segment.cause});
    });
    const Index path = canvas_.add_lane(Picture::LaneKind::path, "critical path");
    const Index idle = canvas_.add_lane(Picture::LaneKind::idle, "GPU idle, by cause");
    const Coverage& busy = subject_.busy;
    std::size_t next_busy = 0;
    for (std::size_t left = backwards.size(); left-- > 0;) {
      const auto [start, name, cause] = backwards[left];
      const Nanos end = left == 0 ? graph_.window.span.end : backwards[left - 1].start;
      canvas_.draw(path, {start, end}, Picture::ink_of(cause), name);
      for (Nanos time = start; time < end;) {
        while (next_busy < busy.size() && busy[next_busy].end <= time) ++next_busy;
        const Span work = next_busy < busy.size() ? busy[next_busy] : Span{end, end};
        if (work.start > time) canvas_.draw(idle, {time, std::min(end, work.start)}, Picture::ink_of(cause), name);
        time = work.end;
      }
    }
  }

  bool is_ours(Index thread, Span span) const {
    return trace_.threads[thread].process == graph_.window.scope.process && span.meets(graph_.window.span);
  }

  void paint_threads() {
    std::map<Index, Nanos> times;
    std::vector<bool> has_ranges(trace_.threads.size());
    for (const Call& call : trace_.calls) {
      if (is_ours(call.thread, span_of(call))) times[call.thread] += span_of(call).within(graph_.window.span).length();
    }
    for (const Range& range : trace_.ranges) {
      // The ranges of a `run` are its passes, which have a lane already.
      if (trace_.provenance.synthetic || !is_ours(range.thread, span_of(range))) continue;
      has_ranges[range.thread] = true;
      times.try_emplace(range.thread, 0);
    }
    insist_on_examples(examples_, &Spot::thread, times);

    std::vector<Index> range_lanes(trace_.threads.size(), no_index);
    for (const Index thread : busiest_keys(times, most_thread_lanes, "thread", canvas_)) {
      const std::string label = fmt::format("thread {}", trace_.threads[thread].id);
      if (has_ranges[thread]) range_lanes[thread] = canvas_.add_lane(Picture::LaneKind::ranges, "ranges of " + label);
      lanes_.of_thread[thread] = canvas_.add_lane(Picture::LaneKind::thread, label);
    }
    for (const Range& range : trace_.ranges) {
      if (range_lanes[range.thread] == no_index) continue;
      canvas_.draw(range_lanes[range.thread], span_of(range), Picture::Ink::range, canvas_.recorded_name(range.name));
    }
    for (Index index = 0; index < trace_.calls.size(); ++index) {
      const Call& call = trace_.calls[index];
      if (lanes_.of_thread[call.thread] == no_index) continue;
      canvas_.draw(lanes_.of_thread[call.thread], span_of(call), Picture::Ink::call, canvas_.recorded_name(call.name),
                   critical_calls_[index]);
    }
  }

  void paint_task(Index lane, Index index) {
    const Task& task = graph_.tasks[index];
    canvas_.draw(lane, span_of(task), Picture::ink_of(task.busy_as), canvas_.operation_name(graph_.operation(task)),
                 critical_tasks_[index]);
  }

  Index channel_of(const Task& task) const {
    return graph_.on_device(task) ? graph_.operation(task).channel : no_index;
  }

  void paint_channels() {
    std::map<Index, Nanos> times;
    for (const Task& task : graph_.tasks) {
      if (channel_of(task) != no_index) times[channel_of(task)] += span_of(task).length();
    }
    std::map<Index, Index> lanes;
    for (const Index channel : busiest_keys(times, most_channel_lanes, "hardware channel", canvas_))
      lanes[channel] = canvas_.add_lane(Picture::LaneKind::channel, fmt::format("channel {}", channel));
    for (const Index index : by_start_) {
      if (const auto lane = lanes.find(channel_of(graph_.tasks[index])); lane != lanes.end())
        paint_task(lane->second, index);
    }
  }

  void paint_streams() {
    std::map<Index, Nanos> times;
    for (const Task& task : graph_.tasks) times[graph_.operation(task).stream] += span_of(task).length();
    insist_on_examples(examples_, &Spot::stream, times);
    std::vector<Index> streams = busiest_keys(times, most_stream_lanes, "stream", canvas_);
    std::ranges::sort(
        streams, {}, [&](Index stream) { return std::pair(trace_.streams[stream].device, trace_.streams[stream].id); });
    for (const Index stream : streams)
      lanes_.of_stream[stream] = canvas_.add_lane(Picture::LaneKind::stream, stream_label(graph_, stream));
    for (const Index index : by_start_) {
      const Task& task = graph_.tasks[index];
      const Index lane = lanes_.of_stream[graph_.operation(task).stream];
      if (lane == no_index) continue;
      if (was_blocked(graph_, task))
        canvas_.draw_wait(lane, {graph_.ready(index), task.start}, canvas_.operation_name(graph_.operation(task)));
      paint_task(lane, index);
    }
  }

  void paint_migrations() {
    if (graph_.migrations.empty()) return;
    const Index lane = canvas_.add_lane(Picture::LaneKind::stream, "managed memory");
    for (const Index index : graph_.migrations) {
      const Operation& move = trace_.operations[index];
      canvas_.draw(lane, span_of(move), Picture::ink_of(Cause::copy), canvas_.operation_name(move));
    }
  }

  const Subject& subject_;
  const Trace& trace_;
  const Graph& graph_;
  const std::vector<Example>& examples_;
  Canvas& canvas_;
  std::vector<bool> critical_tasks_;
  std::vector<bool> critical_calls_;
  std::vector<Index> by_start_;  // the tasks
  LaneIndex lanes_;
};

}  // namespace

std::string stream_label(const Graph& graph, Index stream) {
  const Stream& facts = graph.trace.streams[stream];
  return facts.device == graph.window.scope.device ? fmt::format("stream {}", facts.id)
                                                   : fmt::format("GPU {}, stream {}", facts.device, facts.id);
}

LaneIndex draw_recording(const Subject& subject, const std::vector<Example>& examples, Canvas& canvas) {
  return RecordingPainter(subject, examples, canvas).paint();
}

}  // namespace dispatchprobe::analysis

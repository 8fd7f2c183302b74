#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "analysis/figures/figures.hpp"

namespace dispatchprobe::analysis {
namespace {

constexpr std::size_t most_lanes = 8;
constexpr std::ptrdiff_t most_drawn = 20'000;  // operations; the picture ends where they do

SpanKind span_kind(const Task& task) {
  if (task.busy_as == Cause::copy) return SpanKind::copy;
  return task.busy_as == Cause::memset ? SpanKind::memset : SpanKind::kernel;
}

Span drawn_part(const Graph& graph) {
  Span part = graph.window.typical_iteration();
  const auto& operations = graph.trace.operations;
  const auto first = std::ranges::lower_bound(operations, part.start, {}, &Operation::start);
  if (operations.end() - first > most_drawn) part.end = part.clamp(first[most_drawn].start);
  return part;
}

}  // namespace

bool was_blocked(const Graph& graph, const Task& task) {
  if (task.held_ns > 0 &&
      (task.held_by == Cause::driver || task.held_by == Cause::shared || task.held_by == Cause::callback))
    return true;
  if (task.gate == no_index) return false;
  const Link link = graph.edges[task.gate].link;
  return link != Link::stream && link != Link::event && link != Link::unknown;
}

Timeline timeline_of(const Graph& graph) {
  const Span part = drawn_part(graph);
  struct Drawn {
    Timeline::Lane lane;
    Nanos busy_ns = 0;
  };
  std::map<std::uint64_t, Drawn> by_stream;
  for (Index index = 0; index < graph.tasks.size(); ++index) {
    const Task& task = graph.tasks[index];
    if (!span_of(task).meets(part) || !graph.on_device(task)) continue;
    Drawn& drawn = by_stream[graph.stream(task).id];
    const Span waiting = Span{was_blocked(graph, task) ? graph.ready(index) : task.start, task.start}.within(part);
    const Span running = span_of(task).within(part);
    if (waiting.length() > 0) drawn.lane.spans.push_back({waiting.start, waiting.end, SpanKind::blocked});
    drawn.lane.spans.push_back({running.start, running.end, span_kind(task)});
    drawn.busy_ns += running.length();
  }
  std::vector<std::uint64_t> streams;
  streams.reserve(by_stream.size());
  for (const auto& entry : by_stream) streams.push_back(entry.first);
  // The busiest, where streams differ by much. Among equals, neighbours show best how they take turns.
  std::ranges::stable_sort(streams, std::greater{}, [&](std::uint64_t id) {
    return std::lround(std::log10(1 + 1000 * share_of(by_stream[id].busy_ns, part.length())));
  });
  streams.resize(std::min(streams.size(), most_lanes));
  std::ranges::sort(streams);

  Timeline timeline{.start_ns = part.start, .end_ns = part.end, .lanes_left_out = by_stream.size() - streams.size()};
  for (const std::uint64_t id : streams) {
    Timeline::Lane& lane = timeline.lanes.emplace_back(std::move(by_stream[id].lane));
    lane.label = fmt::format("stream {}", id);
    std::ranges::stable_sort(lane.spans, {}, &Timeline::Span::start_ns);
  }
  return timeline;
}

}  // namespace dispatchprobe::analysis

#include "analysis/picture/picture.hpp"

#include <algorithm>

#include "analysis/picture/stages.hpp"

namespace dispatchprobe::analysis {
namespace {

// Of each kind of record. An operation makes up to eight marks, and a call or a range one.
constexpr std::ptrdiff_t records_in_focus = 5000;
constexpr std::ptrdiff_t records_beside_example = 100;

// The part of the span that is within so many records of the given time, on either side.
template <typename Record>
Span near_in_records(const std::vector<Record>& records, Span span, Nanos time, std::ptrdiff_t most) {
  const auto middle = std::ranges::lower_bound(records, time, {}, &Record::start);
  return Span{middle - records.begin() > most ? middle[-most].start : span.start,
              records.end() - middle > most ? middle[most].start : span.end}
      .within(span);
}

Span near_in_trace(const Trace& trace, Span span, Nanos time, std::ptrdiff_t most) {
  span = near_in_records(trace.operations, span, time, most);
  span = near_in_records(trace.calls, span, time, most);
  return near_in_records(trace.ranges, span, time, most);
}

std::optional<Picture::Place> place_on_lane(const std::optional<Spot>& spot, const LaneIndex& lanes) {
  if (!spot) return std::nullopt;
  return Picture::Place{spot->stream != no_index ? lanes.of_stream[spot->stream] : lanes.of_thread[spot->thread],
                        spot->span.start, spot->span.end};
}

}  // namespace

std::shared_ptr<const Picture> picture_of(const Subject& subject, const Report& report) {
  const Graph& graph = subject.graph;
  const Span typical = graph.window.typical_iteration();
  const Span focus = near_in_trace(subject.trace, typical, typical.start, records_in_focus);
  const std::vector<Example> examples = examples_of(subject, report);
  std::vector<Span> detailed{focus};
  for (const Example& example : examples) {
    for (const Nanos time : {example.span.start, example.span.end})
      detailed.push_back(near_in_trace(subject.trace, graph.window.span, time, records_beside_example));
  }

  auto picture = std::make_shared<Picture>();
  picture->focus_start = focus.start;
  picture->focus_end = focus.end;
  Canvas canvas(graph, std::move(detailed));
  const LaneIndex lanes = draw_recording(subject, examples, canvas);
  picture->strategy = draw_after(subject, report, lanes, canvas);
  canvas.finish(*picture);
  for (const Example& example : examples) {
    picture->exhibits.push_back({example.code, example.span.start, example.span.end,
                                 place_on_lane(example.blocker, lanes), place_on_lane(example.subject, lanes)});
  }
  picture->occupancy = occupancy_curves(subject);
  picture->flames = flames_of(subject);
  return picture;
}

}  // namespace dispatchprobe::analysis

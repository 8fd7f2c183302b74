#include <algorithm>

#include "analysis/window/loops.hpp"
#include "analysis/window/sleeps.hpp"

// The pauses of steps that are already known, and of the threads beside them.
namespace dispatchprobe::analysis {
namespace {

// A loop that sleeps for what is left of its period drifts against a clock, but its periods vary less than its sleeps.
bool make_up_for_steps(const Typical& sleeps, std::span<const Nanos> starts) {
  constexpr std::size_t fewest = 24;
  if (starts.size() < fewest) return false;
  const std::vector<Nanos> periods = times_over(starts, 1);
  return typical_of({periods.begin(), periods.end()}).deviation < 0.7 * sleeps.deviation;
}

}  // namespace

std::optional<double> cores_used(const Trace& trace, Scope scope, Span extent) {
  double sum = 0;
  Nanos time = 0;
  for (const Reading& reading : trace.readings) {
    if (reading.metric != Metric::process_cpu || reading.process != scope.process) continue;
    if (reading.start < extent.start || reading.end > extent.end) continue;
    sum += reading.value * static_cast<double>(span_of(reading).length());
    time += span_of(reading).length();
  }
  return time == 0 ? std::nullopt : std::optional(sum / static_cast<double>(time));
}

bool sleeps_without_a_clock(const Loop& loop) {
  if (!loop.paced()) return false;
  const Index thread = loop.steps.front().thread;
  std::vector<Nanos> starts;
  for (const Iteration& step : loop.steps) {
    if (step.thread == thread) starts.push_back(step.span.start);
  }
  std::vector<double> lengths;
  for (const Pause& pause : loop.pauses) {
    if (pause.thread == thread) lengths.push_back(static_cast<double>(pause.span.length()));
  }
  // Only a loop that has a clock to catch up with leaves its sleep out.
  const bool catches_up = 20 * lengths.size() < 19 * starts.size();
  if (catches_up || keep_a_clock(starts).value_or(true)) return false;
  const Typical sleep = typical_of(std::move(lengths));
  return sleep.deviation < uneven_waits * sleep.median && !make_up_for_steps(sleep, starts);
}

std::vector<Span> without_clocked_sleeps(const IssueOrder& order, Index thread, std::span<const Span> ranges) {
  if (!order.trace().provenance.knows_sleeps) return {};
  const Coverage sleeps = idle_sleeps(order, thread, {ranges.front().start, ranges.back().end});
  if (sleeps.total() == 0) return {};
  std::vector<Span> awake;
  std::vector<Nanos> starts;
  std::vector<Nanos> first_calls;
  std::vector<double> edges;  // exact, as polled sleeps are not
  for (const Span& range : ranges) {
    const Span lead{range.start, order.begun(order.issued_before(range.start))};
    const std::size_t end = order.issued_before(range.end);
    const Span tail{std::max(order.begun(end - 1), order.finished(end)), range.end};
    awake.push_back({sleeps.within(lead) > 0 ? envelope(sleeps, lead).end : range.start,
                     sleeps.within(tail) > 0 ? sleeps.hull_within(tail).start : range.end});
    starts.push_back(range.start);
    first_calls.push_back(lead.end);
    edges.push_back(static_cast<double>(lead.length() + tail.length()));
  }
  const bool keeps_time =
      keep_a_clock(starts).value_or(false) || make_up_for_steps(typical_of(std::move(edges)), first_calls);
  return keeps_time ? awake : std::vector<Span>();
}

std::vector<Pause> pauses_between(const IssueOrder& order, Index thread, std::span<const Span> ranges) {
  const Span extent{ranges.front().start, ranges.back().end};
  Nanos between = extent.length();
  for (const Span& range : ranges) between -= range.length();
  if (share_of(between, extent.length()) < least_waiting || order.trace().provenance.synthetic || trains(order) ||
      !awaits_results(order, ranges.size()))
    return {};
  // Where sleeps were not recorded, a process that used too little of a core must have slept.
  const bool known = order.trace().provenance.knows_sleeps;
  const Coverage sleeps = known ? idle_sleeps(order, thread, extent) : Coverage();
  if (!known &&
      1 - cores_used(order.trace(), order.scope(), extent).value_or(1) < share_of(between, extent.length()) / 2)
    return {};

  std::vector<Pause> pauses;
  Nanos idle = 0;
  auto next = ranges.begin() + 1;
  for (const Span& stretch : stretches_between_calls(order.trace(), thread)) {
    while (next != ranges.end() && next->start <= stretch.start) ++next;
    if (next == ranges.end()) break;
    const Span span = stretch.within({std::prev(next)->end, next->start});
    if (span.length() == 0) continue;
    pauses.push_back({span, known ? sleeps.within(span) : span.length(), thread});
    const Nanos done = order.finished(order.issued_before(span.start));
    Nanos& asleep = pauses.back().asleep;
    idle += std::min(asleep, Span{done, span.end}.length());
    if (span.length() - asleep <= polling_error) asleep = span.length();
  }
  return share_of(idle, extent.length()) >= least_waiting ? pauses : std::vector<Pause>();
}

std::vector<Pause> pauses_of_servant(const Trace& trace, Index thread, std::span<const Pause> masters) {
  std::vector<Pause> pauses;
  for (const Span& stretch : stretches_between_calls(trace, thread)) {
    const auto later =
        std::ranges::upper_bound(masters, stretch.end, {}, [](const Pause& pause) { return pause.span.end; });
    const Span span =
        later == masters.begin() ? Span{} : Span{stretch.start, std::prev(later)->span.end}.within(stretch);
    if (span.length() > 0) pauses.push_back({span, span.length(), thread});
  }
  return pauses;
}

std::vector<Pause> pauses_of_helper(const Trace& trace, Index thread) {
  Coverage sleeps;
  for (const Sleep& sleep : trace.sleeps) {
    if (sleep.thread == thread) sleeps.add(span_of(sleep));
  }
  std::vector<Pause> pauses;
  for (const Span& stretch : stretches_between_calls(trace, thread)) {
    if (const Nanos asleep = sleeps.within(stretch); asleep >= shortest_pause)
      pauses.push_back({envelope(sleeps, stretch), asleep, thread});
  }
  return pauses;
}

}  // namespace dispatchprobe::analysis

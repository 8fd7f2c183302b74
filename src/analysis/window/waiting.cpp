#include <algorithm>
#include <cmath>

#include "analysis/attribution/range_names.hpp"
#include "analysis/hardware.hpp"
#include "analysis/window/loops.hpp"

// A thread that sleeps between steps is waiting for input, unless the rest of the program is busy making that input.
namespace dispatchprobe::analysis {
namespace {

constexpr double least_waiting = 0.1;  // of the time; a program that waits less is limited by its own speed
constexpr Nanos shortest_pause = 500 * microsecond;  // the tracer keeps no shorter sleep
constexpr Nanos polling_error = 1500 * microsecond;  // in a sleep's edges
constexpr std::size_t fewest_wakings = 5;

// The thread's sleeps. None where other threads or child processes were working for it meanwhile.
Coverage idle_sleeps(const IssueOrder& order, Index thread, Span extent) {
  const Trace& trace = order.trace();
  Coverage own;
  double others = 0;
  std::map<Index, Nanos> asleep;  // of the other threads that launch kernels, which have steps of their own
  for (const Call& call : trace.calls) {
    const bool launches = call.kind == CallKind::launch || call.kind == CallKind::graph_launch;
    if (launches && call.thread != thread && trace.threads[call.thread].process == order.scope().process &&
        span_of(call).meets(extent))
      asleep.try_emplace(call.thread, 0);
  }
  const Coverage compiling = time_in_compilers(trace)[thread];  // its helpers keep many cores busy
  for (const Sleep& sleep : trace.sleeps) {
    const Span span = span_of(sleep).within(extent);
    if (const auto other = asleep.find(sleep.thread); other != asleep.end()) other->second += span.length();
    if (sleep.thread != thread || 2 * compiling.within(span) > span.length()) continue;
    own.add(span);
    others += std::max(0.0F, sleep.others_busy) * static_cast<double>(span.length());
  }
  others /= static_cast<double>(std::max<Nanos>(1, own.total()));
  for (const auto& other : asleep) others -= 1 - share_of(other.second, extent.length());
  return others < busy_producer ? own : Coverage();
}

// The long stretches between the thread's calls. The first has no start, and the last no end.
std::vector<Span> stretches_between_calls(const Trace& trace, Index thread) {
  constexpr Nanos shortest_stretch = 100 * microsecond;  // no shorter gap counts as a stall
  std::vector<Span> stretches;
  Nanos since = 0;
  for (const Call& call : trace.calls) {
    if (call.thread != thread) continue;
    if (call.start - since >= shortest_stretch) stretches.push_back({since, call.start});
    since = std::max(since, call.end);
  }
  stretches.push_back({since, std::numeric_limits<Nanos>::max()});
  return stretches;
}

// From the first sleep in a stretch to the last. Edges that polling could have missed go to the calls beside them.
Span envelope(const Coverage& sleeps, Span stretch) {
  const Span found = sleeps.hull_within(stretch);
  return {found.start - stretch.start <= polling_error ? stretch.start : found.start,
          stretch.end - found.end <= polling_error ? stretch.end : found.end};
}

// The end of the first sleep in a stretch, with those that follow it at once. The stretch must have one.
Nanos end_of_first_sleep(const Coverage& sleeps, Span stretch) {
  Nanos end = sleeps.hull_within(stretch).start;
  for (Span ahead{end, end + polling_error}; sleeps.within(ahead.within(stretch)) > 0;
       ahead = {end, end + polling_error})
    end = sleeps.hull_within(ahead.within(stretch)).end;
  return end;
}

Index busiest_thread(const IssueOrder& order) {
  std::vector<Index> counts(order.trace().threads.size());
  for (std::size_t place = 0; place < order.size(); ++place) {
    if (const Index thread = order.thread_of(place); thread != no_index) ++counts[thread];
  }
  return static_cast<Index>(std::ranges::max_element(counts) - counts.begin());
}

// A frame or a request ends with a result. A loop that never asks for one has no latency to be judged by.
bool awaits_results(const IssueOrder& order, std::size_t steps) {
  const Trace& trace = order.trace();
  auto results = std::ranges::count_if(trace.calls, [&](const Call& call) {
    return (is_sync(call.kind) || call.kind == CallKind::query) && span_of(call).meets(order.extent());
  });
  for (std::size_t place = 0; place < order.size(); ++place)
    results += order[place].direction == CopyDirection::to_host ? 1 : 0;
  return static_cast<std::size_t>(results) * 10 >= steps;
}

// A sleep after which the thread issues the operation at `place`.
struct Waking {
  std::size_t place = 0;
  Pause pause;
  Nanos idle = 0;           // asleep with the GPU's work done
  Nanos lead_in = 0;        // from its end, as polled, to the next call
  bool then_loads = false;  // code, which sleeps on the disk or on a compiler's threads
};

std::vector<Waking> find_wakings(const IssueOrder& order, Index thread) {
  const Coverage sleeps = idle_sleeps(order, thread, order.extent());
  if (sleeps.total() == 0) return {};
  const Coverage loading = time_loading(order);
  const Coverage compiling = time_in_compilers(order.trace())[thread];
  std::vector<Waking> wakings;
  for (const Span& between_calls : stretches_between_calls(order.trace(), thread)) {
    const std::size_t place = order.issued_before(between_calls.start + 1);
    if (place == 0 || place == order.size() || sleeps.within(between_calls) == 0) continue;
    const Span before_it{order.begun(place - 1), order[place].start};
    const bool loads = loading.within(before_it) + compiling.within(before_it) > 0;
    if (loads && !wakings.empty() && wakings.back().place == place) continue;
    const Span stretch{between_calls.start, loads ? end_of_first_sleep(sleeps, between_calls) : between_calls.end};
    // A thread that sleeps until its GPU work is done, as JAX's does, is waiting for the GPU.
    const Nanos after_work = sleeps.within({std::max(stretch.start, order.finished(place)), stretch.end});
    if (after_work < shortest_pause) continue;
    wakings.push_back({place,
                       {envelope(sleeps, stretch), sleeps.within(stretch), thread},
                       after_work,
                       between_calls.end - sleeps.hull_within(stretch).end,
                       loads});
  }
  return wakings;
}

// How long the thread works after a sleep before its first call. Polling cannot show that for one step, but does for
// the usual one. Its error, and the time that the system takes to run the thread again, are left out.
Nanos usual_lead_in(std::span<const Waking> wakings) {
  std::vector<Nanos> lead_ins(wakings.size());
  std::ranges::transform(wakings, lead_ins.begin(), &Waking::lead_in);
  const auto error = static_cast<Nanos>(polling_error / (2 * std::sqrt(wakings.size())));
  return std::clamp<Nanos>(quantile(lead_ins, 0.5) - error - longest_wake_up, 0, polling_error);
}

// Where the steps begin. If they begin alike, a request that was already queued needs no sleep before it, and a sleep
// before any other operation was in the middle of a step, and is dropped.
std::vector<std::size_t> find_openings(const IssueOrder& order, std::vector<Waking>& wakings) {
  const auto kind_of = [&](std::size_t place) {
    const Operation& operation = order[place];
    const NameId call = operation.call == no_index ? no_name : order.trace().calls[operation.call].name;
    return std::tuple(operation.kind, operation.direction, operation.source, operation.name, call);
  };
  std::map<decltype(kind_of(0)), std::size_t> counts;
  for (const Waking& waking : wakings) ++counts[kind_of(waking.place)];
  const auto opening = std::ranges::max_element(counts, {}, [](const auto& entry) { return entry.second; })->first;
  const auto is_unlike = [&](const Waking& waking) { return kind_of(waking.place) != opening; };
  std::erase_if(wakings, [&](const Waking& waking) { return is_unlike(waking) && waking.then_loads; });

  std::vector<std::size_t> cuts;
  for (const Waking& waking : wakings) {
    if (cuts.empty() || cuts.back() != waking.place) cuts.push_back(waking.place);
  }
  std::vector<std::size_t> like;
  for (std::size_t place = cuts.front(); place < order.size(); ++place) {
    if (kind_of(place) == opening) like.push_back(place);
  }
  std::size_t with_one = 0;
  for (std::size_t index = 1; index < cuts.size(); ++index) {
    const auto held = std::ranges::lower_bound(like, cuts[index]) - std::ranges::lower_bound(like, cuts[index - 1]);
    with_one += held <= 1 ? 1 : 0;
  }
  if (2 * with_one <= cuts.size() || 10 * std::ranges::count_if(wakings, is_unlike) > std::ssize(wakings)) return cuts;
  std::erase_if(wakings, is_unlike);
  return like;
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
        std::ranges::lower_bound(masters, stretch.end, {}, [](const Pause& pause) { return pause.span.start; });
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

std::optional<Loop> loop_from_sleeps(const IssueOrder& order) {
  const Trace& trace = order.trace();
  if (trace.sleeps.empty() || trace.provenance.synthetic || trains(order)) return std::nullopt;
  // Without the other processes' load, a DataLoader's queue looks just like a socket.
  if (trace.sleeps.front().others_busy < 0 && trace.provenance.framework == "pytorch") return std::nullopt;
  std::vector<Waking> wakings = find_wakings(order, busiest_thread(order));
  if (wakings.size() < fewest_wakings) return std::nullopt;
  std::vector<std::size_t> cuts = find_openings(order, wakings);
  std::vector<Nanos> idle(wakings.size());
  std::ranges::transform(wakings, idle.begin(), &Waking::idle);
  if (std::min(cuts.size(), wakings.size()) < fewest_wakings || !awaits_results(order, cuts.size()))
    return std::nullopt;
  // The median, since a few long sleeps are pauses of a loop that otherwise runs flat out.
  const Span extent{wakings.front().pause.span.start, order.finished(order.size())};
  if (share_of(quantile(idle, 0.5) * std::ssize(idle), extent.length()) < least_waiting) return std::nullopt;

  Loop loop{.chosen_by = "the work between sleeps"};
  const Nanos lead_in = usual_lead_in(wakings);
  for (const Waking& waking : wakings) {
    Span& span = loop.pauses.emplace_back(waking.pause).span;
    if (waking.lead_in <= polling_error) span.end -= std::min(lead_in, span.length() / 2);
  }
  // Whatever follows the last step, such as a check of the results, is no part of it.
  std::size_t most = 0;
  for (std::size_t index = 1; index < cuts.size(); ++index) most = std::max(most, cuts[index] - cuts[index - 1]);
  cuts.push_back(std::min(order.size(), cuts.back() + most));
  auto pause = loop.pauses.begin();
  for (std::size_t index = 0; index + 1 < cuts.size(); ++index) {
    const Nanos begun = order.begun(cuts[index]);
    Nanos start = begun;
    for (; pause != loop.pauses.end() && pause->span.start < begun; ++pause) start = pause->span.end;
    Iteration& step = loop.steps.emplace_back(step_of(order, cuts[index], cuts[index + 1], std::min(start, begun)));
    const bool sleeps_next = pause != loop.pauses.end() && order.issued_before(pause->span.start) <= cuts[index + 1];
    step.calls = {step.span.start, std::max(step.calls.end, sleeps_next ? pause->span.start : 0)};
    step.span.end = std::max(step.span.end, step.calls.end);
  }
  return loop;
}

}  // namespace dispatchprobe::analysis

#include <algorithm>
#include <cmath>
#include <set>
#include <tuple>

#include "analysis/attribution/range_names.hpp"
#include "analysis/hardware.hpp"
#include "analysis/window/loops.hpp"
#include "analysis/window/sleeps.hpp"

// Finds the steps of a program that marks none, from the times that it wakes up for input.
namespace dispatchprobe::analysis {
namespace {

constexpr std::size_t fewest_wakings = 5;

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

// Whether the thread's calls on both sides of the stretch ask if the GPU is done.
bool is_between_polls(const Trace& trace, Index thread, Span stretch) {
  const auto is_own = [&](const Call& call) { return call.thread == thread; };
  const auto from = std::ranges::lower_bound(trace.calls, stretch.end, {}, &Call::start);
  const auto after = std::find_if(from, trace.calls.end(), is_own);
  const auto before = std::find_if(std::make_reverse_iterator(from), trace.calls.rend(), is_own);
  return after != trace.calls.end() && before != trace.calls.rend() && after->kind == CallKind::query &&
         before->kind == CallKind::query;
}

// Whether the host fetched or waited for a result just before it issued this operation.
bool follows_a_result(const IssueOrder& order, std::size_t place) {
  const auto calls = order.trace().calls.begin();
  return order[place - 1].direction == CopyDirection::to_host ||
         std::any_of(calls + order.calls_begun(place - 1), calls + order.calls_begun(place),
                     [&](const Call& call) { return is_sync(call.kind) && order.follows(call.thread); });
}

Coverage time_in_tracer(const Trace& trace, Index thread) {
  Coverage tracing;
  for (const Overhead& overhead : trace.overheads) {
    if (overhead.kind == OverheadKind::tracer && overhead.thread == thread) tracing.add(span_of(overhead));
  }
  return tracing;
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
  bool polled = false;  // in the last of them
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
    // A sleep between two queries was for the GPU, if another follows before the next operation.
    if (polled && wakings.back().place == place) wakings.pop_back();
    polled = order.finished(place) > between_calls.start && is_between_polls(order.trace(), thread, between_calls);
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

using Likeness = std::tuple<OperationKind, CopyDirection, MemoryKind, NameId, NameId, Index>;

Likeness likeness_of(const IssueOrder& order, std::size_t place) {
  const Operation& operation = order[place];
  const Call call = operation.call == no_index ? Call{} : order.trace().calls[operation.call];
  return {operation.kind, operation.direction, operation.source, operation.name, call.name, call.stack};
}

// Of the operations that follow the wakings, or that come this many before those.
Likeness commonest(const IssueOrder& order, std::span<const Waking> wakings, std::size_t before) {
  std::map<Likeness, std::size_t> counts;
  for (const Waking& waking : wakings) ++counts[likeness_of(order, waking.place - before)];
  return std::ranges::max_element(counts, {}, [](const auto& entry) { return entry.second; })->first;
}

// A thread also blocks in the middle of a step: on the disk, or on a lock.
void drop_those_inside_steps(const IssueOrder& order, std::vector<Waking>& wakings) {
  const Likeness opening = commonest(order, wakings, 0);
  const auto is_unlike = [&](const Waking& waking) { return likeness_of(order, waking.place) != opening; };
  const auto has_result = [&](const Waking& waking) { return follows_a_result(order, waking.place); };
  const bool end_with_results = 2 * std::ranges::count_if(wakings, has_result) > std::ssize(wakings);
  const Likeness closing = commonest(order, wakings, 1);
  const auto ends_as_usual = [&](const Waking& waking) { return likeness_of(order, waking.place - 1) == closing; };
  std::erase_if(wakings, [&](const Waking& waking) {
    return is_unlike(waking) && (waking.then_loads || (end_with_results && !has_result(waking)));
  });
  const auto is_stray = [&](const Waking& waking) { return is_unlike(waking) && !ends_as_usual(waking); };
  if (10 * std::ranges::count_if(wakings, is_stray) <= std::ssize(wakings)) std::erase_if(wakings, is_stray);
}

// Where the steps begin. A request that was already queued needs no sleep: it follows the usual end of the one before.
std::vector<std::size_t> find_openings(const IssueOrder& order, std::span<const Waking> wakings) {
  std::vector<std::size_t> cuts;
  std::set<Likeness> openings;
  for (const Waking& waking : wakings) {
    if (cuts.empty() || cuts.back() != waking.place) cuts.push_back(waking.place);
    if (!waking.then_loads) openings.insert(likeness_of(order, waking.place));
  }
  const Likeness closing = commonest(order, wakings, 1);
  std::vector<std::size_t> all;
  for (std::size_t place = cuts.front(); place < order.size(); ++place) {
    if (std::ranges::binary_search(cuts, place) ||
        (likeness_of(order, place - 1) == closing && openings.contains(likeness_of(order, place)) &&
         follows_a_result(order, place)))
      all.push_back(place);
  }
  // A queue is now longer and now shorter. The same few after each sleep are the parts of one step.
  std::vector<std::ptrdiff_t> held;
  for (std::size_t index = 1; index < cuts.size(); ++index)
    held.push_back(std::ranges::lower_bound(all, cuts[index]) - std::ranges::lower_bound(all, cuts[index - 1]));
  const std::ptrdiff_t usual = held.empty() ? 0 : quantile(held, 0.5);
  return usual > 1 && 10 * std::ranges::count(held, usual) >= 7 * std::ssize(held) ? cuts : all;
}

}  // namespace

std::optional<Loop> loop_from_sleeps(const IssueOrder& order) {
  const Trace& trace = order.trace();
  if (trace.sleeps.empty() || trace.provenance.synthetic || trains(order)) return std::nullopt;
  // Without the other processes' load, a DataLoader's queue looks just like a socket.
  if (trace.sleeps.front().others_busy < 0 && trace.provenance.framework == "pytorch") return std::nullopt;
  const Index thread = busiest_thread(order);
  std::vector<Waking> wakings = find_wakings(order, thread);
  if (wakings.size() < fewest_wakings) return std::nullopt;
  drop_those_inside_steps(order, wakings);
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
  const Coverage tracing = time_in_tracer(trace, thread);
  for (const Waking& waking : wakings) {
    Span& span = loop.pauses.emplace_back(waking.pause).span;
    const Nanos taking_a_stack = tracing.within({span.end - longest_wake_up, span.end});
    if (waking.lead_in <= polling_error) span.end -= std::min(std::max(lead_in, taking_a_stack), span.length() / 2);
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

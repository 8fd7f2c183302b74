#include <fmt/core.h>

#include <algorithm>

#include "analysis/hardware.hpp"
#include "analysis/window/loops.hpp"
#include "base/text.hpp"

namespace dispatchprobe::analysis {
namespace {

constexpr std::size_t fewest_kernels_in_a_second_run = 16;
constexpr double least_kernels_after_start_up = 0.3;
constexpr double warming_up = 1.25;       // times the steps that follow
constexpr std::size_t steps_ahead = 16;   // against which a step is judged, so that a slow drift is no warm-up
constexpr std::size_t most_one_offs = 2;  // steps that load code after the warm-up; more are a habit

// These take the places of all kernels.
using Places = std::span<const std::size_t>;

// Start-up may take only so many of them.
std::size_t most_in_start_up(Places kernels) {
  return static_cast<std::size_t>((1 - least_kernels_after_start_up) * static_cast<double>(kernels.size()));
}

Nanos end_of_uploads(const IssueOrder& order, Places kernels) {
  for (std::size_t place = kernels.size() > 2 ? kernels.front() : 0; place > 0; --place) {
    if (order[place - 1].direction == CopyDirection::to_device && is_pageable(order[place - 1]))
      return order.begun(place);
  }
  return order.begun(0);
}

Nanos end_of_first_launches(const IssueOrder& order, Places kernels) {
  std::vector<bool> seen(order.trace().names.size());
  Nanos end = no_time;
  Nanos running_until = no_time;
  for (const std::size_t place : kernels.first(std::min(kernels.size(), most_in_start_up(kernels) + 1))) {
    const Operation& kernel = order[place];
    const Span call = kernel.call == no_index ? Span{} : span_of(order.trace().calls[kernel.call]);
    // A load that has to sit out running kernels is no longer start-up.
    const bool stalls_work = running_until > call.start + call.length() / 2;
    if (!seen[kernel.name] && call.length() >= shortest_load && !stalls_work) end = std::min(call.end, kernel.start);
    seen[kernel.name] = true;
    running_until = std::max(running_until, kernel.end);
  }
  return end;
}

// A warm-up and one timed run: once no kernel is new any more, the program goes back to its earliest.
Nanos start_of_second_run(const IssueOrder& order, Places kernels) {
  std::vector<Index> first_seen(order.trace().names.size(), no_index);
  const auto age = [&](std::size_t place) { return first_seen[order[place].name]; };
  std::size_t all_seen = 0;
  for (Index index = 0; index < kernels.size(); ++index) {
    if (age(kernels[index]) != no_index) continue;
    first_seen[order[kernels[index]].name] = index;
    all_seen = index + 1;
  }
  const std::size_t latest =
      std::min(most_in_start_up(kernels), kernels.size() - std::min(kernels.size(), fewest_kernels_in_a_second_run));
  if (all_seen >= latest) return no_time;
  return order.begun(std::ranges::min(kernels.first(latest).subspan(all_seen), {}, age));
}

// How many steps at the front are slower than any that follow soon after, or load code.
std::size_t count_warm_up(std::span<const Iteration> steps, const Coverage& loading) {
  const auto after = [&](std::size_t count) {
    return steps.subspan(count, std::min(steps_ahead, steps.size() - count));
  };
  const auto latency = [](const Iteration& step) { return step.span.length(); };
  const auto is_slow = [&](const Iteration& step, std::size_t count) {
    return latency(step) > scaled(median_latency(after(count)), warming_up);
  };
  std::size_t count = steps.size() > 1 && loading.within(steps[0].span) > 0 ? 1 : 0;
  const Nanos usual = median_latency(steps);
  while (count < steps.size() / 2 && loading.within(steps[count].span) > 0 &&
         latency(steps[count]) > scaled(usual, warming_up))
    ++count;
  for (std::size_t more = std::min(steps.size() / 2, count + steps_ahead); more > count; --more) {
    const Iteration fastest = std::ranges::min(steps.first(more).subspan(count), {}, latency);
    if (is_slow(fastest, more) && latency(fastest) > latency(std::ranges::max(after(more), {}, latency))) return more;
  }
  return count;
}

bool winds_down(std::span<const Iteration> steps) {
  if (steps.size() < 3) return false;
  const auto latency = [](const Iteration& step) { return step.span.length(); };
  const Nanos next_longest = latency(std::ranges::max(steps.first(steps.size() - 1), {}, latency));
  return latency(steps.back()) > std::max(2 * median_latency(steps), scaled(next_longest, warming_up));
}

// Waits are left out, since their time is the GPU's.
const Call* longest_call_before(const Trace& trace, Scope scope, Nanos end) {
  const Call* longest = nullptr;
  for (const Call& call : trace.calls) {
    if (call.start >= end) break;
    if (trace.threads[call.thread].process != scope.process || is_sync(call.kind) || call.end > end) continue;
    if (longest == nullptr || span_of(call).length() > span_of(*longest).length()) longest = &call;
  }
  return longest;
}

}  // namespace

Coverage time_loading(const IssueOrder& order) {
  const Trace& trace = order.trace();
  std::vector<Span> spans;
  std::vector<bool> seen(trace.names.size());
  for (std::size_t place = 0; place < order.size(); ++place) {
    const Operation& kernel = order[place];
    if (kernel.kind != OperationKind::kernel || seen[kernel.name]) continue;
    seen[kernel.name] = true;
    if (kernel.call == no_index) continue;
    // A launch is slow behind a full queue too, but its kernel then starts far later.
    const Call& call = trace.calls[kernel.call];
    if (place == 0 || order.finished(place) < call.end + shortest_load)
      spans.push_back(span_of(call).within({call.start, kernel.start}));
  }
  for (const Call& call : trace.calls) {
    if ((call.kind == CallKind::load_module || call.kind == CallKind::create_context) && order.follows(call.thread))
      spans.push_back(span_of(call));
  }
  for (const Overhead& overhead : trace.overheads) {
    if (overhead.kind == OverheadKind::loading) spans.push_back(span_of(overhead));
  }
  std::erase_if(spans, [](Span span) { return span.length() < shortest_load; });
  return union_of(std::move(spans));
}

std::vector<Loop> steady_pieces(const Loop& loop, const Coverage& loading, std::optional<Span> unrecorded) {
  // A program that has time to wait for input has no backlog to work off, so only loading makes it start slowly.
  const bool warm = loop.paced() && loading.within({0, loop.steps.front().span.end}) == 0;
  const std::size_t warm_up = warm ? 0 : count_warm_up(loop.steps, loading);
  std::span<const Iteration> steps = std::span(loop.steps).subspan(warm_up);
  if (!loop.paced() && winds_down(steps)) steps = steps.first(steps.size() - 1);
  const Nanos usual = median_latency(steps);
  std::vector<std::size_t> one_offs;
  for (std::size_t index = 0; index < steps.size(); ++index) {
    const Span span = steps[index].span;
    if (is_far_slower(span.length(), usual) && loading.within(span) > 0) one_offs.push_back(index);
  }
  if (one_offs.size() > most_one_offs) one_offs.clear();
  // Once a paced program is under way, some frame or request has to wait for a load, so that step counts.
  const std::size_t under_way = std::min(steps_ahead, steps.size() / 8);
  if (loop.paced()) std::erase_if(one_offs, [&](std::size_t index) { return index >= under_way; });
  // A step's span ends with its last recorded operation, so the one that was cut short is known by the next.
  for (std::size_t index = 0; unrecorded && index < steps.size(); ++index) {
    const Span span{std::min(steps[index].calls.start, steps[index].span.start),
                    index + 1 < steps.size() ? std::max(steps[index].span.end, steps[index + 1].span.start)
                                             : steps[index].span.end};
    if (span.meets(*unrecorded) && one_offs.size() + 1 < steps.size()) one_offs.push_back(index);
  }
  std::ranges::sort(one_offs);
  one_offs.erase(std::ranges::unique(one_offs).begin(), one_offs.end());
  one_offs.push_back(steps.size());

  std::vector<Loop> pieces;
  std::size_t first = 0;
  for (const std::size_t end : one_offs) {
    const auto own = steps.first(end).subspan(first);
    first = std::min(end + 1, steps.size());
    if (own.empty()) continue;
    Loop& piece = pieces.emplace_back(
        Loop{{own.begin(), own.end()}, {}, loop.name, loop.chosen_by, warm_up, loop.marked, loop.by_thread});
    const Span span = span_of_steps(own);
    for (const Pause& pause : loop.pauses) {
      const Span inside = pause.span.within(span);
      if (inside.length() > 0) piece.pauses.push_back({inside, std::min(pause.asleep, inside.length()), pause.thread});
    }
  }
  return pieces;
}

Nanos end_of_start_up(const IssueOrder& order) {
  std::vector<std::size_t> kernels;
  for (std::size_t place = 0; place < order.size(); ++place) {
    if (order[place].kind == OperationKind::kernel) kernels.push_back(place);
  }
  return std::max(
      {end_of_uploads(order, kernels), end_of_first_launches(order, kernels), start_of_second_run(order, kernels)});
}

std::string describe_start_up(const Trace& trace, const SteadyPart& window) {
  if (window.phases.empty() || window.phases.front().kind != PhaseKind::start_up) return {};
  const Nanos end = window.phases.front().end_ns;
  std::uint64_t kernels = 0;
  std::uint64_t copies = 0;
  std::uint64_t uploaded = 0;
  for (const Operation& operation : trace.operations) {
    if (operation.start >= end) break;
    if (!window.scope.holds(trace.streams[operation.stream])) continue;
    kernels += operation.kind == OperationKind::kernel ? 1 : 0;
    copies += operation.kind == OperationKind::copy ? 1 : 0;
    if (operation.direction == CopyDirection::to_device && operation.bytes != no_bytes) uploaded += operation.bytes;
  }
  const Call* longest = longest_call_before(trace, window.scope, end);
  const Nanos length = end - window.phases.front().start_ns;
  if (kernels + copies == 0 && length < millisecond) return {};

  std::string line = format_duration(length) + " that the figures leave out";
  if (window.warm_up > 0 && end == window.span.start)
    line += ": set-up and " + counted(window.warm_up, "slow first step");
  if (kernels > 0) line += ", with " + counted(kernels, "kernel");
  if (copies > 0) line += (kernels > 0 ? " and " : ", with ") + counted(copies, "copy", "copies");
  if (uploaded >= mebibyte) line += fmt::format(" ({} uploaded)", format_size(uploaded));
  if (longest != nullptr && span_of(*longest).length() * 10 >= length) {
    line += fmt::format("; {} took {}", trace.names[longest->name], format_duration(span_of(*longest).length()));
  }
  return line + ".";
}

}  // namespace dispatchprobe::analysis

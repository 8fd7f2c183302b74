#include <fmt/core.h>

#include <algorithm>

#include "analysis/window/iterations.hpp"
#include "analysis/window/window.hpp"
#include "base/text.hpp"

namespace dispatchprobe::analysis {
namespace {

constexpr Nanos slow_first_launch = 200 * microsecond;
constexpr std::size_t fewest_kernels_in_a_second_run = 16;
constexpr double least_kernels_after_start_up = 0.3;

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
    if (!seen[kernel.name] && call.length() >= slow_first_launch && !stalls_work)
      end = std::min(call.end, kernel.start);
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

// Waits are left out, since their time is the GPU's.
const Call* longest_call_before(const Trace& trace, const SteadyPart& window) {
  const Call* longest = nullptr;
  for (const Call& call : trace.calls) {
    if (call.start >= window.span.start) break;
    if (trace.threads[call.thread].process != window.scope.process || is_sync(call.kind) ||
        call.end > window.span.start)
      continue;
    if (longest == nullptr || span_of(call).length() > span_of(*longest).length()) longest = &call;
  }
  return longest;
}

}  // namespace

bool loads_code_in(const IssueOrder& order, Span span) {
  std::vector<bool> seen(order.trace().names.size());
  for (std::size_t place = 0; place < order.size() && order.begun(place) < span.end; ++place) {
    const Operation& operation = order[place];
    if (operation.kind != OperationKind::kernel || seen[operation.name]) continue;
    seen[operation.name] = true;
    if (operation.call != no_index &&
        span_of(order.trace().calls[operation.call]).within(span).length() >= slow_first_launch)
      return true;
  }
  return false;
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
  std::uint64_t kernels = 0;
  std::uint64_t copies = 0;
  std::uint64_t uploaded = 0;
  Nanos first = window.span.start;
  for (const Operation& operation : trace.operations) {
    if (operation.start >= window.span.start) break;
    if (!window.scope.holds(trace.streams[operation.stream])) continue;
    first = std::min(first, operation.start);
    kernels += operation.kind == OperationKind::kernel ? 1 : 0;
    copies += operation.kind == OperationKind::copy ? 1 : 0;
    if (operation.direction == CopyDirection::to_device && operation.bytes != no_bytes) uploaded += operation.bytes;
  }
  const auto in_process = [&](const Call& call) { return trace.threads[call.thread].process == window.scope.process; };
  const auto first_call = std::ranges::find_if(trace.calls, in_process);
  if (first_call != trace.calls.end()) first = std::min(first, first_call->start);
  const Call* longest = longest_call_before(trace, window);
  const Nanos length = window.span.start - first;
  if (kernels + copies == 0 && length < millisecond) return {};

  std::string line = fmt::format("{} before the window", format_duration(length));
  if (kernels > 0) line += ", with " + counted(kernels, "kernel");
  if (copies > 0) line += (kernels > 0 ? " and " : ", with ") + counted(copies, "copy", "copies");
  if (uploaded >= mebibyte) line += fmt::format(" ({} uploaded)", format_size(uploaded));
  if (longest != nullptr && span_of(*longest).length() * 10 >= length) {
    line += fmt::format("; {} took {}", trace.names[longest->name], format_duration(span_of(*longest).length()));
  }
  if (!window.prefill) return line + ".";
  return fmt::format("{}. Of that, {} was a first step with other kernels, such as a prefill.", line,
                     format_duration(window.prefill->length()));
}

}  // namespace dispatchprobe::analysis

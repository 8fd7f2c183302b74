#include <fmt/core.h>

#include <algorithm>

#include "analysis/window/iterations.hpp"
#include "analysis/window/window.hpp"
#include "model/text.hpp"

namespace dispatchprobe::analysis {
namespace {

constexpr Nanos slow_first_launch = 200 * microsecond;
constexpr std::size_t fewest_kernels_in_a_second_run = 16;
constexpr double least_kernels_after_start_up = 0.3;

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
  const Trace& trace = order.trace();
  std::size_t kernels = 0;
  for (std::size_t place = 0; place < order.size(); ++place)
    kernels += order[place].kind == OperationKind::kernel ? 1 : 0;

  Nanos end = order.begun(0);
  Nanos running_until = no_time;
  std::vector<bool> seen(trace.names.size());
  std::size_t left = kernels;
  std::optional<std::size_t> second_run;  // the first kernel after which none is new
  for (std::size_t place = 0; place < order.size(); ++place) {
    const Operation& operation = order[place];
    if (operation.kind != OperationKind::kernel) {
      const bool loads_data =
          left == kernels && kernels > 2 && operation.direction == CopyDirection::to_device && is_pageable(operation);
      if (loads_data) end = std::max(end, order.begun(place + 1));
      continue;
    }
    const bool enough_left = static_cast<double>(left) >= least_kernels_after_start_up * static_cast<double>(kernels);
    if (!seen[operation.name]) {
      seen[operation.name] = true;
      second_run.reset();
      // A load that holds up running kernels is no longer start-up.
      const Span call = operation.call == no_index ? Span{} : span_of(trace.calls[operation.call]);
      const bool stalls_work = running_until > call.start + call.length() / 2;
      if (enough_left && call.length() >= slow_first_launch && !stalls_work)
        end = std::max(end, std::min(call.end, operation.start));
    } else if (!second_run && enough_left && left >= fewest_kernels_in_a_second_run) {
      second_run = place;
    }
    running_until = std::max(running_until, operation.end);
    --left;
  }
  return second_run ? std::max(end, order.begun(*second_run)) : end;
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
  const Call* longest = nullptr;
  for (const Call& call : trace.calls) {
    if (call.start >= window.span.start) break;
    if (trace.threads[call.thread].process != window.scope.process) continue;
    first = std::min(first, call.start);
    if (is_sync(call.kind) || call.end > window.span.start) continue;
    if (longest == nullptr || span_of(call).length() > span_of(*longest).length()) longest = &call;
  }
  const Nanos length = window.span.start - first;
  if (kernels + copies == 0 && length < millisecond) return {};

  std::string line = fmt::format("{} before the window", format_duration(length));
  if (kernels > 0) line += ", with " + counted(kernels, "kernel");
  if (copies > 0) line += (kernels > 0 ? " and " : ", with ") + counted(copies, "copy", "copies");
  if (uploaded >= mebibyte) line += fmt::format(" ({} uploaded)", format_size(uploaded));
  if (longest != nullptr && span_of(*longest).length() * 10 >= length) {
    line += fmt::format("; {} took {}", trace.names[longest->name], format_duration(span_of(*longest).length()));
  }
  return line + ".";
}

}  // namespace dispatchprobe::analysis

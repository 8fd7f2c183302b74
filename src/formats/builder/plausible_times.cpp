#include <algorithm>
#include <set>
#include <utility>

#include "formats/builder/pending_trace.hpp"

namespace dispatchprobe {
namespace {

// A recording is an unbroken run of these periods, each with the start of some record in it.
constexpr Nanos clock_period = 6 * 3600 * second;

std::int64_t period_of(Nanos time) { return time / clock_period; }

template <typename Visit>
void visit_starts(const PendingTrace& pending, Visit visit) {
  for (const PendingCall& entry : pending.calls) visit(entry.call.start);
  for (const Operation& operation : pending.trace.operations) visit(operation.start);
  for (const Range& range : pending.trace.ranges) visit(range.start);
}

// A time that surely lies in the recording. The host's clock is the one to trust, given enough calls to outvote
// a damaged one.
std::optional<Nanos> typical_start(const PendingTrace& pending) {
  std::vector<Nanos> starts;
  if (pending.calls.size() >= 3) {
    const std::size_t stride = pending.calls.size() / 1024 + 1;
    for (std::size_t at = 0; at < pending.calls.size(); at += stride) starts.push_back(pending.calls[at].call.start);
  } else {
    visit_starts(pending, [&](Nanos start) { starts.push_back(start); });
  }
  if (starts.empty()) return std::nullopt;
  const auto middle = starts.begin() + std::ssize(starts) / 2;
  std::nth_element(starts.begin(), middle, starts.end());
  return *middle;
}

struct RecordedPeriods {
  std::int64_t first = 0;
  std::int64_t last = 0;
  bool may_start_at_zero = true;  // on most clocks 0 means that no time was taken

  template <typename Record>
  bool hold(const Record& record) const {
    if (record.start == 0 && !may_start_at_zero) return false;
    return period_of(record.start) >= first && period_of(record.start) <= last && period_of(record.end) <= last + 1;
  }
};

RecordedPeriods periods_around(Nanos time, const PendingTrace& pending) {
  RecordedPeriods periods{period_of(time), period_of(time)};
  std::set<std::int64_t> others;
  visit_starts(pending, [&](Nanos start) {
    if (period_of(start) != periods.first) others.insert(period_of(start));
  });
  while (others.contains(periods.first - 1)) --periods.first;
  while (others.contains(periods.last + 1)) ++periods.last;
  return periods;
}

std::optional<Nanos> first_stamped_call(const std::vector<PendingCall>& calls) {
  std::optional<Nanos> first;
  for (const PendingCall& entry : calls) {
    if (entry.call.start != 0) first = std::min(first.value_or(entry.call.start), entry.call.start);
  }
  return first;
}

void forget_impossible_latency(Operation& operation, Nanos earliest) {
  const Nanos handed_over = operation.submitted == no_time ? operation.start : operation.submitted;
  if (operation.queued > 0 && earliest <= operation.queued && operation.queued <= handed_over &&
      handed_over <= operation.start) {
    return;
  }
  operation.queued = no_time;
  operation.submitted = no_time;
}

}  // namespace

void drop_distant_records(PendingTrace& pending) {
  const std::optional<Nanos> typical = typical_start(pending);
  if (!typical) return;
  const Nanos first_call = first_stamped_call(pending.calls).value_or(0);
  RecordedPeriods periods = periods_around(*typical, pending);
  periods.may_start_at_zero = first_call < 10 * second;
  Trace& trace = pending.trace;

  std::size_t kept = 0;
  for (std::size_t at = 0; at < trace.operations.size(); ++at) {
    if (!periods.hold(trace.operations[at])) continue;
    trace.operations[kept] = trace.operations[at];
    pending.correlations[kept++] = pending.correlations[at];
  }
  trace.skipped_records += trace.operations.size() - kept;
  trace.operations.resize(kept);
  pending.correlations.resize(kept);

  // A call whose start was never stamped would swallow the calls before it.
  trace.skipped_records += std::erase_if(pending.calls, [&](const PendingCall& entry) {
    const bool unstamped = entry.call.start == 0 && first_call > millisecond && entry.call.end > first_call;
    return unstamped || !periods.hold(entry.call);
  });
  const auto distant = [&](const auto& record) { return !periods.hold(record); };
  trace.skipped_records += std::erase_if(trace.ranges, distant) + std::erase_if(trace.overheads, distant);
}

void check_against_calls(Trace& trace) {
  const Nanos first_call = trace.calls.empty() ? 0 : trace.calls.front().start;
  trace.skipped_records += std::erase_if(trace.operations, [&](const Operation& operation) {
    if (operation.call == no_index) return operation.start == 0 && first_call > 0;
    const Nanos issued = trace.calls[operation.call].start;
    return operation.start < issued - most_clock_skew || (operation.start == 0 && issued > 0);
  });
  // Graph nodes carry the stale timestamps of an earlier launch.
  for (Operation& operation : trace.operations) {
    const bool has_call = operation.call != no_index;
    forget_impossible_latency(operation, has_call ? trace.calls[operation.call].start : operation.start - clock_period);
  }
}

}  // namespace dispatchprobe

#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <utility>
#include <vector>

#include "model/records.hpp"
#include "model/trace.hpp"

// TraceBuilder's own: a trace that is still on the tracer's clock and ids, and the steps that finish it.
namespace dispatchprobe {

// GPU times are interpolated onto the host's clock, so work can seem to start before its call by about the first.
// Past the second, unless all its work agrees, a record is damaged.
inline constexpr Nanos clock_tolerance = 50 * microsecond;
inline constexpr Nanos most_clock_skew = second;

struct PendingCall {
  Call call;
  std::uint64_t correlation = 0;
};

struct PendingDetail {
  std::uint64_t correlation = 0;
  std::optional<std::uint64_t> event;
  std::optional<std::uint64_t> event_sync;
  std::uint64_t record_correlation = 0;
  Index process = 0;
  Index stream = no_index;
  Index stack = no_index;
  Index call = no_index;  // once joined
};

struct PendingAllocation {
  MemoryChange change;
  std::uint64_t address = 0;
  std::uint64_t correlation = 0;
};

// By process and device.
using PendingCounters = std::map<std::pair<std::optional<std::int64_t>, int>, std::vector<CounterSample>>;

struct PendingTrace {
  Trace trace;                                      // without calls, until join_calls
  std::vector<std::uint64_t> correlations;          // one for each of trace.operations, until join_calls
  std::vector<std::uint64_t> untimed_correlations;  // likewise, for trace.untimed
  std::vector<PendingCall> calls;
  std::vector<PendingDetail> details;
  std::vector<PendingAllocation> allocations;
};

// Drops and counts the records that lie hours away from the rest, as those stamped by another clock do.
void drop_distant_records(PendingTrace& pending);

// Sorts and folds the calls into the trace, and joins operations, details and allocations to them.
void join_calls(PendingTrace& pending);

// Sets `finished` on the untimed operations that the joined calls show to have ended.
void find_finished(Trace& trace);

// Drops and counts the operations that start long before their call, and forgets impossible latency timestamps.
void check_against_calls(Trace& trace);

// These three mend other tracers' files, each with a warning. The last two need the operations sorted.

// Moves a GPU's times onto the host's clock, where the calls show that the two differ.
void align_clocks(Trace& trace);

// Shortens the operations whose end cannot be.
void shorten_overlong_work(Trace& trace);

// Makes the trace incomplete where launches have no work, and appends a stand-in for each lost launch of a graph.
void account_for_lost_work(Trace& trace);

// When the last call, operation or range of a finished trace ends.
Nanos end_of_records(const Trace& trace);

// Gives a finished trace the samples within its span.
void place_counters(PendingCounters tracks, Trace& trace);

// Gives a finished trace its allocations, cut to its span, and tells each release where its memory came from.
void place_allocations(std::vector<PendingAllocation> allocations, Trace& trace);

// Gives a finished trace the sleeps of its threads that call CUDA, cut to its span and to one at a time.
void place_sleeps(std::vector<SleepRecord> records, Trace& trace);

}  // namespace dispatchprobe

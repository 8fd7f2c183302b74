#include <algorithm>
#include <limits>
#include <map>
#include <tuple>
#include <utility>

#include "formats/builder/mixed_stacks.hpp"
#include "formats/builder/pending_trace.hpp"

namespace dispatchprobe {
namespace {

// Finds calls by process and correlation id.
class CallDirectory {
 public:
  struct Entry {
    std::uint64_t correlation = 0;
    Index process = 0;
    Index call = no_index;

    auto key() const { return std::pair(process, correlation); }
    bool operator<(const Entry& other) const { return std::pair(key(), call) < std::pair(other.key(), other.call); }
  };

  CallDirectory(std::vector<Entry> entries, const std::vector<Call>& calls)
      : entries_(std::move(entries)), calls_(calls) {
    if (!std::is_sorted(entries_.begin(), entries_.end())) std::sort(entries_.begin(), entries_.end());
  }

  // Ids wrap around in long recordings, so of several calls this takes the latest that starts by `time`.
  Index find(Index process, std::uint64_t correlation, Nanos time = std::numeric_limits<Nanos>::max()) const {
    if (correlation == 0) return no_index;
    const auto key = std::pair(process, correlation);
    const auto after = std::partition_point(entries_.begin(), entries_.end(), [&](const Entry& entry) {
      return entry.key() < key || (entry.key() == key && calls_[entry.call].start <= time);
    });
    if (after != entries_.begin() && std::prev(after)->key() == key) return std::prev(after)->call;
    return after != entries_.end() && after->key() == key ? after->call : no_index;
  }

 private:
  std::vector<Entry> entries_;
  const std::vector<Call>& calls_;
};

// Outer calls come before those inside them. On a coarse clock a call of no length can share the start of the next.
bool call_precedes(const PendingCall& left, const PendingCall& right) {
  const auto order = [](const Call& call) { return std::tuple(call.start, call.end != call.start, -call.end); };
  return order(left.call) < order(right.call);
}

bool is_nested(const PendingCall& inner, const Call& outer, std::uint64_t outer_correlation) {
  if (inner.correlation != 0 && inner.correlation == outer_correlation) return inner.call.start <= outer.end;
  return inner.call.start < outer.end && inner.call.end <= outer.end;
}

void fold_into(Call& outer, const Call& inner, std::vector<Overhead>& overheads) {
  outer.end = std::max(outer.end, inner.end);
  if (inner.kind == CallKind::load_module && outer.kind != CallKind::load_module) {
    overheads.push_back({inner.start, inner.end, inner.thread, OverheadKind::loading});
  } else if (outer.kind == CallKind::other) {
    outer.kind = inner.kind;
  }
}

// Moves the calls into the trace. A nested call's id leads to the call around it.
std::vector<CallDirectory::Entry> fold_calls(std::vector<PendingCall> calls, Trace& trace) {
  if (!std::ranges::is_sorted(calls, call_precedes)) std::ranges::stable_sort(calls, call_precedes);
  struct Latest {
    Index call = no_index;
    std::uint64_t correlation = 0;
  };
  std::vector<Latest> latest_of_thread(trace.threads.size());
  std::vector<CallDirectory::Entry> entries;
  entries.reserve(calls.size());
  trace.calls.reserve(calls.size());
  for (const PendingCall& next : calls) {
    Latest& latest = latest_of_thread[next.call.thread];
    Call* const previous = latest.call == no_index ? nullptr : &trace.calls[latest.call];
    if (previous != nullptr && is_nested(next, *previous, latest.correlation)) {
      fold_into(*previous, next.call, trace.overheads);
      if (next.correlation == latest.correlation) continue;
    } else {
      if (previous != nullptr) previous->end = std::min(previous->end, next.call.start);
      latest = {static_cast<Index>(trace.calls.size()), next.correlation};
      trace.calls.push_back(next.call);
    }
    if (next.correlation != 0)
      entries.push_back({next.correlation, trace.threads[next.call.thread].process, latest.call});
  }
  return entries;
}

CallKind kind_that_issues(const Operation& operation) {
  if (operation.in_graph) return CallKind::graph_launch;
  if (operation.kind == OperationKind::copy) return CallKind::copy_async;
  return operation.kind == OperationKind::memset ? CallKind::memset : CallKind::launch;
}

void join_operations(const std::vector<std::uint64_t>& correlations, const CallDirectory& directory, Trace& trace) {
  for (std::size_t at = 0; at < trace.operations.size(); ++at) {
    Operation& operation = trace.operations[at];
    operation.call = directory.find(trace.streams[operation.stream].process, correlations[at], operation.start);
    if (operation.call == no_index) continue;
    Call& call = trace.calls[operation.call];
    // Every toolkit adds ways to launch, so the work that a call owns says more than its name.
    if (call.kind == CallKind::other) call.kind = kind_that_issues(operation);
    if (call.kind == CallKind::graph_launch) operation.in_graph = true;
  }
}

// The event records seen so far, in the order of the calls.
class EventRecords {
 public:
  void note(const PendingDetail& detail) {
    if (detail.event) by_event_[{detail.process, *detail.event}] = detail.call;
    if (detail.event_sync) by_sync_[{detail.process, *detail.event_sync}] = detail.call;
  }

  Index awaited_by(const PendingDetail& detail) const {
    const Index named = find(by_sync_, detail.process, detail.event_sync);
    return named != no_index ? named : find(by_event_, detail.process, detail.event);
  }

 private:
  using Calls = std::map<std::pair<Index, std::uint64_t>, Index>;

  static Index find(const Calls& calls, Index process, std::optional<std::uint64_t> id) {
    const auto found = id ? calls.find({process, *id}) : calls.end();
    return found == calls.end() ? no_index : found->second;
  }

  Calls by_event_;
  Calls by_sync_;
};

bool takes_stream(CallKind kind) {
  return kind == CallKind::host_function || kind == CallKind::event_record || kind == CallKind::stream_wait ||
         kind == CallKind::stream_sync || kind == CallKind::query;
}

void join_details(std::vector<PendingDetail> details, const CallDirectory& directory, Trace& trace) {
  std::vector<Call>& calls = trace.calls;
  StackJoiner stacks(trace);
  for (PendingDetail& detail : details) detail.call = directory.find(detail.process, detail.correlation);
  std::erase_if(details, [](const PendingDetail& detail) { return detail.call == no_index; });
  std::ranges::stable_sort(details, {}, &PendingDetail::call);
  EventRecords records;
  for (const PendingDetail& detail : details) {
    Call& call = calls[detail.call];
    if (detail.stack != no_index) call.stack = stacks.join(call.stack, detail.stack);
    if (detail.stream != no_index && takes_stream(call.kind)) call.stream = detail.stream;
    if (call.kind == CallKind::event_record) records.note(detail);
    // Tracers describe a query as they do a wait, but it waits for nothing.
    if (call.kind != CallKind::stream_wait && call.kind != CallKind::event_sync) continue;
    Index record = directory.find(detail.process, detail.record_correlation, call.start);
    if (record == no_index) record = records.awaited_by(detail);
    if (record < detail.call && calls[record].kind == CallKind::event_record) call.event_record = record;
  }
}

}  // namespace

void join_calls(PendingTrace& pending) {
  Trace& trace = pending.trace;
  std::vector<CallDirectory::Entry> entries = fold_calls(std::move(pending.calls), trace);
  const CallDirectory directory(std::move(entries), trace.calls);
  join_operations(std::exchange(pending.correlations, {}), directory, trace);
  for (std::size_t at = 0; at < trace.untimed.size(); ++at) {
    Operation& operation = trace.untimed[at].operation;
    operation.call = directory.find(trace.streams[operation.stream].process, pending.untimed_correlations[at]);
  }
  join_details(std::move(pending.details), directory, trace);
  for (PendingAllocation& allocation : pending.allocations) {
    MemoryChange& change = allocation.change;
    const Index call = directory.find(change.process, allocation.correlation, change.time);
    if (call == no_index || change.bytes < 0) continue;
    change.thread = trace.calls[call].thread;
    change.stack = trace.calls[call].stack;
  }
}

}  // namespace dispatchprobe

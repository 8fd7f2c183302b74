#include <algorithm>
#include <cmath>
#include <map>

#include "formats/builder/pending_trace.hpp"

namespace dispatchprobe {

Nanos end_of_records(const Trace& trace) {
  Nanos last = 0;
  for (const Call& call : trace.calls) last = std::max(last, call.end);
  for (const Operation& operation : trace.operations) last = std::max(last, operation.end);
  for (const Range& range : trace.ranges) last = std::max(last, range.end);
  return last;
}

void place_sleeps(std::vector<SleepRecord> records, Trace& trace) {
  if (records.empty()) return;
  const Nanos last = end_of_records(trace);
  std::vector<bool> calls_cuda(trace.threads.size());
  for (const Call& call : trace.calls) calls_cuda[call.thread] = true;

  std::map<ThreadKey, Index> threads;
  for (Index index = 0; index < trace.threads.size(); ++index) {
    const Thread& thread = trace.threads[index];
    if (calls_cuda[index]) threads[{trace.processes[thread.process].id, thread.id}] = index;
  }
  std::ranges::stable_sort(records, {}, &SleepRecord::start);
  std::vector<Nanos> asleep_until(trace.threads.size());
  for (const SleepRecord& record : records) {
    const auto thread = threads.find(record.thread);
    if (thread == threads.end()) continue;
    const Nanos start = std::max(record.start - trace.origin, asleep_until[thread->second]);
    const Nanos end = std::min(record.end - trace.origin, last);
    if (start >= end) continue;
    asleep_until[thread->second] = end;
    trace.sleeps.push_back({start, end, thread->second, std::isfinite(record.others_busy) ? record.others_busy : -1});
  }
  std::ranges::stable_sort(trace.sleeps, {}, &Sleep::start);
}

}  // namespace dispatchprobe

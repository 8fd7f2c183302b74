#include <algorithm>
#include <map>
#include <set>

#include "formats/builder/pending_trace.hpp"

namespace dispatchprobe {
namespace {

// For each stream, a time by which all the work issued to it before then is known to have ended.
class DrainedStreams {
 public:
  explicit DrainedStreams(const Trace& trace) : trace_(trace), until_(trace.streams.size(), no_time) {
    for (const Operation& operation : trace.operations) {
      if (operation.call != no_index && !operation.in_graph) note(operation.stream, trace.calls[operation.call].start);
    }
    for (const UntimedOperation& untimed : trace.untimed) note_blocking_download(untimed.operation);
    std::map<Index, Nanos> device_syncs;  // the last of each process
    for (const Call& call : trace.calls) {
      if (call.failed) continue;
      if (call.kind == CallKind::stream_sync || call.kind == CallKind::query) note(call.stream, call.start);
      if (call.kind == CallKind::event_sync && call.event_record != no_index)
        note(trace.calls[call.event_record].stream, trace.calls[call.event_record].start);
      if (call.kind == CallKind::device_sync) device_syncs[trace.threads[call.thread].process] = call.start;
    }
    for (const auto& [process, time] : device_syncs) note_device_sync(process, time);
  }

  bool covers(const Operation& operation) const {
    return operation.call != no_index && trace_.calls[operation.call].end <= until_[operation.stream];
  }

 private:
  void note(Index stream, Nanos time) {
    if (stream != no_index) until_[stream] = std::max(until_[stream], time);
  }

  void note_blocking_download(const Operation& operation) {
    if (operation.call == no_index || operation.direction != CopyDirection::to_host) return;
    const Call& call = trace_.calls[operation.call];
    if (call.kind == CallKind::copy_blocking && !call.failed) note(operation.stream, call.end);
  }

  // The call does not say which GPU it waited for, so it proves something only where the process has one.
  void note_device_sync(Index process, Nanos time) {
    std::set<int> devices;
    for (const Stream& stream : trace_.streams) {
      if (stream.process == process) devices.insert(stream.device);
    }
    for (Index stream = 0; devices.size() == 1 && stream < trace_.streams.size(); ++stream) {
      if (trace_.streams[stream].process == process) note(stream, time);
    }
  }

  const Trace& trace_;
  std::vector<Nanos> until_;
};

}  // namespace

void find_finished(Trace& trace) {
  if (trace.untimed.empty()) return;
  const DrainedStreams drained(trace);
  // A graph's nodes may run in streams of the driver's own, so one node speaks for its whole launch.
  std::set<Index> finished_calls;
  for (const UntimedOperation& untimed : trace.untimed) {
    if (drained.covers(untimed.operation)) finished_calls.insert(untimed.operation.call);
  }
  for (UntimedOperation& untimed : trace.untimed) untimed.finished = finished_calls.contains(untimed.operation.call);
  std::ranges::stable_sort(trace.untimed, {}, [](const UntimedOperation& untimed) { return untimed.operation.call; });
}

}  // namespace dispatchprobe

#include "formats/builder/waits.hpp"

#include <algorithm>
#include <set>

namespace dispatchprobe {

Waits::Waits(const Trace& trace)
    : trace_(trace), by_process_(trace.processes.size()), by_stream_(trace.streams.size()) {
  std::vector<std::set<int>> devices(trace.processes.size());
  std::vector<std::size_t> streams(trace.processes.size());
  for (const Stream& stream : trace.streams) {
    devices[stream.process].insert(stream.device);
    ++streams[stream.process];
  }
  for (const Call& call : trace.calls) {
    const Index process = trace.threads[call.thread].process;
    // A call that does not say what it waited for proves something only where there is no choice.
    if (call.kind == CallKind::stream_sync && call.stream != no_index) {
      by_stream_[call.stream].push_back(&call);
    } else if ((call.kind == CallKind::stream_sync && streams[process] == 1) ||
               (call.kind == CallKind::device_sync && devices[process].size() == 1)) {
      by_process_[process].push_back(&call);
    }
  }
}

const Call* Waits::first_after(const Call& issue, Index stream) const {
  const Call* first = nullptr;
  for (const Calls* calls : {&by_process_[trace_.streams[stream].process], &by_stream_[stream]}) {
    const auto found = std::ranges::lower_bound(*calls, issue.end, {}, &Call::start);
    if (found != calls->end() && (first == nullptr || (*found)->end < first->end)) first = *found;
  }
  return first;
}

}  // namespace dispatchprobe

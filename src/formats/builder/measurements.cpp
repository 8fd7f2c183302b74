#include <algorithm>
#include <tuple>
#include <utility>

#include "formats/builder/pending_trace.hpp"

namespace dispatchprobe {

void place_counters(PendingCounters tracks, Trace& trace) {
  const Nanos last = tracks.empty() ? 0 : end_of_records(trace);
  for (auto& [owner, samples] : tracks) {
    CounterTrack track{.device = owner.second};
    if (owner.first) {
      const auto process = std::ranges::find(trace.processes, *owner.first, &Process::id);
      if (process == trace.processes.end()) continue;
      track.process = static_cast<Index>(process - trace.processes.begin());
    }
    std::ranges::stable_sort(samples, {}, &CounterSample::start);
    Nanos until = no_time;
    for (CounterSample sample : samples) {
      sample.start = std::max(sample.start - trace.origin, until);
      sample.end -= trace.origin;
      if (sample.end <= std::max<Nanos>(sample.start, 0) || sample.start >= last) continue;
      until = track.samples.emplace_back(sample).end;
    }
    samples = {};
    if (!track.samples.empty()) trace.counters.push_back(std::move(track));
  }
}

void place_allocations(std::vector<PendingAllocation> allocations, Trace& trace) {
  const Nanos last = allocations.empty() ? 0 : end_of_records(trace);
  std::ranges::stable_sort(allocations, {}, [](const PendingAllocation& one) { return one.change.time; });
  std::map<std::tuple<Index, MemorySpace, std::uint64_t>, MemoryChange> held;
  for (auto& [change, address, correlation] : allocations) {
    change.allocated = change.time = std::max<Nanos>(0, change.time - trace.origin);
    if (change.time > last) break;
    const std::tuple key(change.process, change.space, address);
    if (change.bytes > 0 && address != 0) {
      held[key] = change;
    } else if (const auto entry = held.extract(key)) {
      const MemoryChange release = std::exchange(change, entry.mapped());
      change.time = release.time;
      change.bytes = release.bytes < 0 ? release.bytes : -change.bytes;  // a mapping may be given back in parts
    }
    if (change.bytes != 0) trace.memory.push_back(change);
  }
}

}  // namespace dispatchprobe

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <utility>

#include "base/statistics.hpp"
#include "base/text.hpp"
#include "formats/builder/pending_trace.hpp"
#include "formats/builder/waits.hpp"

// Work starts after its launch, and ends before the wait for it returns. Those two bound the clocks' offset:
//
//   host   launch ──────────── wait returns
//   GPU        ├─ lag ─┤ work ├─ slack ─┤
namespace dispatchprobe {
namespace {

constexpr Nanos usual_launch_latency = 5 * microsecond;
constexpr std::size_t fewest_witnesses = 3;  // one or two odd records are damage, and no offset

struct ClockEvidence {
  std::vector<Nanos> lags;
  std::map<const Call*, const Operation*> last_awaited;  // by each wait
};

Nanos offset_to_add(ClockEvidence& evidence) {
  std::vector<Nanos>& lags = evidence.lags;
  if (lags.size() < fewest_witnesses) return 0;
  const auto witness = lags.begin() + fewest_witnesses - 1;
  std::nth_element(lags.begin(), witness, lags.end());
  const Nanos lag = *witness;
  std::vector<Nanos> slacks;
  slacks.reserve(evidence.last_awaited.size());
  for (const auto& [wait, operation] : evidence.last_awaited) slacks.push_back(wait->end - operation->end);
  const Nanos slack = slacks.empty() ? 0 : quantile(slacks, 0.5);

  if (lag < -clock_tolerance) {
    const Nanos needed = usual_launch_latency - lag;
    if (slacks.empty()) return needed;
    return slack > needed / 2 ? std::min(needed, slack) : 0;
  }
  // A long queue also makes lags long, so here the waits must agree with each other.
  if (slack >= -clock_tolerance || slacks.size() < fewest_witnesses || lag < -slack - clock_tolerance) return 0;
  const bool steady = slack - quantile(slacks, 0.25) < std::max(clock_tolerance, -slack / 10);
  return steady ? -std::min(lag, -slack) : 0;
}

void warn_of_early_work(Trace& trace) {
  Nanos most = 0;
  std::uint64_t count = 0;
  for (const Operation& operation : trace.operations) {
    const Nanos lead = operation.call == no_index ? 0 : trace.calls[operation.call].start - operation.start;
    if (lead <= clock_tolerance || lead > most_clock_skew) continue;
    most = std::max(most, lead);
    ++count;
  }
  if (count < fewest_witnesses) return;
  trace.warnings.push_back(
      fmt::format("{} start up to {} before their launch: the GPU's clock drifts against the host's. Gaps shorter than "
                  "that may be given the wrong cause.",
                  counted(count, "operation"), format_duration(most)));
}

}  // namespace

void align_clocks(Trace& trace) {
  const auto clock_of = [&](const Operation& operation) {
    return std::pair(trace.streams[operation.stream].process, trace.streams[operation.stream].device);
  };
  const Waits waits(trace);
  std::map<std::pair<Index, int>, ClockEvidence> clocks;
  for (const Operation& operation : trace.operations) {
    if (operation.call == no_index || operation.start == 0) continue;
    ClockEvidence& evidence = clocks[clock_of(operation)];
    evidence.lags.push_back(operation.start - trace.calls[operation.call].start);
    if (const Call* wait = waits.first_after(trace.calls[operation.call], operation.stream)) {
      const Operation*& last = evidence.last_awaited[wait];
      if (last == nullptr || operation.start > last->start) last = &operation;
    }
  }
  std::map<std::pair<Index, int>, Nanos> offsets;
  Nanos largest = 0;
  for (auto& [clock, evidence] : clocks) {
    const Nanos offset = offsets[clock] = offset_to_add(evidence);
    if (std::abs(offset) > std::abs(largest)) largest = offset;
  }
  if (largest != 0) {
    for (Operation& operation : trace.operations) {
      if (operation.start == 0) continue;
      const Nanos offset = offsets[clock_of(operation)];
      operation.start += offset;
      operation.end += offset;
    }
    trace.warnings.push_back(fmt::format(
        "The GPU's clock and the host's differ in this file: {}. GPU times were moved {} {}, so launch latencies are "
        "estimates.",
        largest > 0 ? "work starts before its launch" : "work ends after the wait for it",
        format_duration(std::abs(largest)), largest > 0 ? "later" : "earlier"));
  }
  warn_of_early_work(trace);
}

}  // namespace dispatchprobe

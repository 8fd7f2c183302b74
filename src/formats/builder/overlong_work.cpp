#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <tuple>
#include <utility>

#include "base/statistics.hpp"
#include "base/symbol_names.hpp"
#include "base/text.hpp"
#include "formats/builder/pending_trace.hpp"
#include "formats/builder/waits.hpp"

// One sign alone proves no damage. A wait may have been for another GPU, and some tracers give all streams one id.
namespace dispatchprobe {
namespace {

constexpr Nanos times_as_long_as_usual = 10;
constexpr std::size_t operations_for_each_overlap = 50;  // where more overlap, the stream is really several

struct Suspect {
  Operation* operation = nullptr;
  Nanos latest_end = 0;
  bool outlasts_wait = false;
  bool overlaps_next = false;
};

std::vector<Suspect> find_suspects(Trace& trace) {
  const Waits waits(trace);
  std::vector<const Operation*> next_in_stream(trace.streams.size(), nullptr);
  std::vector<Suspect> suspects;
  for (std::size_t at = trace.operations.size(); at-- > 0;) {
    Operation& operation = trace.operations[at];
    const Operation* const next = std::exchange(next_in_stream[operation.stream], &operation);
    if (operation.call == no_index || operation.end - operation.start <= clock_tolerance) continue;
    Suspect suspect{&operation, operation.end};
    const Call* const wait = waits.first_after(trace.calls[operation.call], operation.stream);
    if (wait != nullptr && operation.start < wait->end && operation.end > wait->end + clock_tolerance) {
      suspect.outlasts_wait = true;
      suspect.latest_end = wait->end;
    }
    // A graph's branches may share a stream's id.
    const bool ordered = next != nullptr && (!operation.in_graph || next->call != operation.call);
    if (ordered && operation.end > next->end + clock_tolerance) suspect.overlaps_next = true;
    if (next != nullptr && next->start > operation.start)
      suspect.latest_end = std::min(suspect.latest_end, next->start);
    if (suspect.outlasts_wait || suspect.overlaps_next) suspects.push_back(suspect);
  }
  return suspects;
}

auto likeness_of(const Operation& operation) { return std::tuple(operation.name, operation.shape, operation.bytes); }

}  // namespace

void shorten_overlong_work(Trace& trace) {
  const std::vector<Suspect> suspects = find_suspects(trace);
  if (suspects.empty()) return;
  std::map<std::tuple<NameId, Index, std::uint64_t>, std::vector<Nanos>> durations;
  std::vector<std::size_t> overlaps(trace.streams.size());
  for (const Suspect& suspect : suspects) {
    durations.try_emplace(likeness_of(*suspect.operation));
    if (suspect.overlaps_next) ++overlaps[suspect.operation->stream];
  }
  std::vector<std::size_t> operations(trace.streams.size());
  for (const Operation& operation : trace.operations) {
    ++operations[operation.stream];
    if (const auto alike = durations.find(likeness_of(operation)); alike != durations.end())
      alike->second.push_back(operation.end - operation.start);
  }
  for (auto& entry : durations) entry.second = {quantile(entry.second, 0.5)};

  std::uint64_t count = 0;
  Operation worst;
  for (const Suspect& suspect : suspects) {
    Operation& operation = *suspect.operation;
    const Nanos usual = durations.at(likeness_of(operation)).front();
    const bool unusual = (operation.end - operation.start) / times_as_long_as_usual > usual;
    const bool seldom = overlaps[operation.stream] * operations_for_each_overlap <= operations[operation.stream];
    if (suspect.outlasts_wait ? !(unusual || suspect.overlaps_next) : !(unusual && seldom)) continue;
    if (count++ == 0 || operation.end - operation.start > worst.end - worst.start) worst = operation;
    operation.end = std::min(suspect.latest_end, operation.start + usual);
  }
  if (count == 0) return;
  trace.warnings.push_back(fmt::format(
      "{} damaged: {} is said to take {}, which runs past a later sync or later work in its stream. {} cut to the "
      "usual length of that work.",
      counted(count, "duration is", "durations are"),
      worst.kind == OperationKind::kernel ? fmt::format("kernel '{}'", bare_function_name(trace.names[worst.name]))
                                          : "a copy or memset",
      format_duration(worst.end - worst.start), count == 1 ? "It was" : "Each was"));
}

}  // namespace dispatchprobe

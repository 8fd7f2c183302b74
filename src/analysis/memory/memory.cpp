#include "analysis/memory/memory.hpp"

#include <algorithm>
#include <limits>
#include <utility>

namespace dispatchprobe::analysis {
namespace {

std::vector<MemoryChange> changes_of(const Trace& trace, Scope scope, MemorySpace space) {
  std::vector<MemoryChange> changes;
  std::ranges::copy_if(trace.memory, std::back_inserter(changes), [&](const MemoryChange& change) {
    return change.space == space && change.process == scope.process &&
           (space != MemorySpace::device || change.device == scope.device);
  });
  return changes;
}

// Recordings before version 1.2 have only the total, whenever it had changed.
std::vector<MemoryChange> changes_between_readings(const Trace& trace, Scope scope) {
  constexpr double most_bytes = 1e15;
  std::vector<MemoryChange> changes;
  std::int64_t before = 0;
  for (const Reading& reading : trace.readings) {
    if (reading.metric != Metric::gpu_memory_allocated || Scope{reading.process, reading.device} != scope) continue;
    const auto level = static_cast<std::int64_t>(std::clamp(reading.value, -most_bytes, most_bytes));
    changes.push_back({.time = reading.start, .bytes = level - std::exchange(before, level)});
  }
  return changes;
}

class MemoryHistory {
 public:
  explicit MemoryHistory(std::vector<MemoryChange> changes) : changes_(std::move(changes)) {
    for (const MemoryChange& change : changes_) levels_.push_back(saturating_sum(levels_.back(), change.bytes));
  }

  std::int64_t before(Nanos time) const { return levels_[count_before(time)]; }
  std::int64_t least_in(Span span) const { return std::ranges::min(levels_in(span)); }
  std::span<const MemoryChange> changes_in(Span span) const {
    return std::span(changes_).first(count_before(std::max(span.start, span.end))).subspan(count_before(span.start));
  }
  std::span<const MemoryChange> changes_to_peak() const {
    return std::span(changes_).first(static_cast<std::size_t>(std::ranges::max_element(levels_) - levels_.begin()));
  }
  std::int64_t peak() const { return std::ranges::max(levels_); }

  std::vector<std::pair<Nanos, std::int64_t>> series(Nanos end) const {
    constexpr Nanos points = 60;
    const Nanos grain = std::max(end, changes_.back().time) / points + 1;
    std::vector<std::pair<Nanos, std::int64_t>> series;
    for (Nanos point = 1; point <= points; ++point)
      series.emplace_back(point * grain, std::ranges::max(levels_in({(point - 1) * grain, point * grain})));
    return series;
  }

 private:
  static std::int64_t saturating_sum(std::int64_t level, std::int64_t change) {
    constexpr std::int64_t farthest = std::int64_t{1} << 60;
    return std::clamp(level + change, -farthest, farthest);
  }
  std::size_t count_before(Nanos time) const {
    return static_cast<std::size_t>(std::ranges::lower_bound(changes_, time, {}, &MemoryChange::time) -
                                    changes_.begin());
  }
  std::span<const std::int64_t> levels_in(Span span) const {
    return std::span(levels_).subspan(count_before(span.start), changes_in(span).size() + 1);
  }

  std::vector<MemoryChange> changes_;
  std::vector<std::int64_t> levels_{0};  // before each change, and after the last
};

// Memory is allocated when the host issues a step, which may be long before the GPU runs it.
std::vector<Nanos> step_starts(const SteadyPart& window) {
  std::vector<Nanos> starts;
  starts.reserve(window.steps.size());
  for (const Iteration& step : window.steps) starts.push_back(std::max<Nanos>(1, step.calls.start));
  std::ranges::sort(starts);
  return starts;
}

std::optional<double> last_reading(const Trace& trace, const SteadyPart& window, Metric metric) {
  std::optional<double> value;
  for (const Reading& reading : trace.readings) {
    const bool applies = metric != Metric::gpu_memory_used || reading.device == window.scope.device;
    if (reading.metric == metric && reading.process == window.scope.process && applies &&
        reading.end <= window.span.end)
      value = reading.value;
  }
  return value;
}

std::optional<double> room_left(const Trace& trace, const SteadyPart& window, MemorySpace space, std::int64_t held) {
  if (space == MemorySpace::pinned || space == MemorySpace::host)
    return last_reading(trace, window, Metric::machine_memory_available);
  const Gpu* gpu = find_gpu(trace, window.scope.device);
  if (gpu == nullptr || gpu->memory_bytes.value_or(0) == 0) return std::nullopt;
  const double used =
      std::max(last_reading(trace, window, Metric::gpu_memory_used).value_or(0), static_cast<double>(held));
  return std::max(0.0, static_cast<double>(*gpu->memory_bytes) - used);
}

std::optional<double> steady_growth_of(const MemoryHistory& history, std::span<const Nanos> starts) {
  std::vector<std::int64_t> floors;
  for (std::size_t step = 1; step < starts.size(); ++step)
    floors.push_back(history.least_in({starts[step - 1], starts[step]}));
  floors.push_back(history.before(starts.back()));
  return steady_growth(std::move(floors));
}

void judge_growth(const MemoryHistory& history, std::span<const Nanos> starts, MemoryUse& use) {
  const std::optional<double> steady = steady_growth_of(history, starts);
  use.grows_steadily = steady.has_value();
  use.figure.growth_bytes = std::llround(steady.value_or(
      share_of(history.before(starts.back()) - history.before(starts.front()), std::ssize(starts) - 1)));
}

// The totals are few and come late. So the calls say whether it is steady, and the totals' slope how fast.
void judge_growth_of_totals(const Trace& trace, const SteadyPart& window, const MemoryHistory& totals,
                            std::span<const Nanos> starts, MemoryUse& use) {
  std::vector<MemoryChange> calls;
  for (Index index = 0; index < trace.calls.size(); ++index) {
    const Call& call = trace.calls[index];
    if (trace.threads[call.thread].process != window.scope.process || call.start < starts.front()) continue;
    const bool allocates = call.kind == CallKind::allocate || call.kind == CallKind::pool_allocate;
    if (allocates) use.allocations.push_back(index);
    if (allocates || call.kind == CallKind::release || call.kind == CallKind::pool_release)
      calls.push_back({.time = call.start, .bytes = allocates ? 1 : -1});
  }
  const std::span<const MemoryChange> changes = totals.changes_in(window.span);
  if (changes.size() < 2) return;
  const Span between{changes.front().time + 1, changes.back().time + 1};
  const double steps = share_of(between.length(), window.span.length()) * static_cast<double>(starts.size());
  const auto gained = static_cast<double>(totals.before(between.end) - totals.before(between.start));
  if (!steady_growth_of(MemoryHistory(std::move(calls)), starts) || gained <= 0 || steps < 1) return;
  use.grows_steadily = true;
  use.figure.growth_bytes = std::llround(gained / steps);
  use.figure.gained_bytes = std::llround(gained / steps * static_cast<double>(starts.size()));
}

}  // namespace

double MemoryUse::steps_left() const {
  if (!grows_steadily || !bytes_left || figure.growth_bytes <= 0) return std::numeric_limits<double>::infinity();
  return *bytes_left / static_cast<double>(*figure.growth_bytes);
}

std::vector<MemoryUse> memory_use(const Trace& trace, const SteadyPart& window, const Options& options) {
  const std::vector<Nanos> starts = step_starts(window);
  // What was held before the recording began is booked at time 0.
  const Span between{std::max<Nanos>(1, options.from.value_or(starts.empty() ? window.span.start : starts.front())),
                     options.to.value_or(window.span.end)};
  std::optional<HoldingLister> holdings;
  if (!trace.memory.empty()) holdings.emplace(trace);
  std::vector<MemoryUse> uses;
  for (const auto space : {MemorySpace::device, MemorySpace::pinned, MemorySpace::managed, MemorySpace::host}) {
    std::vector<MemoryChange> changes = changes_of(trace, window.scope, space);
    const bool only_totals = changes.empty() && space == MemorySpace::device;
    if (only_totals) changes = changes_between_readings(trace, window.scope);
    if (changes.empty()) continue;
    const MemoryHistory history(std::move(changes));
    const std::span<const MemoryChange> to_peak = history.changes_to_peak();
    MemoryUse use{.figure = {.space = space,
                             .peak_bytes = history.peak(),
                             .peak_ns = to_peak.empty() ? 0 : to_peak.back().time,
                             .gained_bytes = history.before(between.end) - history.before(between.start),
                             .series = history.series(window.span.end)},
                  .bytes_left = room_left(trace, window, space, history.before(window.span.end))};
    if (starts.size() > 1 && only_totals) judge_growth_of_totals(trace, window, history, starts, use);
    if (starts.size() > 1 && !only_totals) judge_growth(history, starts, use);
    if (!only_totals) {
      use.figure.at_peak = holdings->list(to_peak);
      use.figure.gained = holdings->list(history.changes_in(between));
    }
    uses.push_back(std::move(use));
  }
  return uses;
}

const MemoryUse* first_to_run_out(std::span<const MemoryUse> uses) {
  // Lists of results, logs and the driver's own tables grow by less.
  constexpr std::int64_t least_growth = 16 * mebibyte;
  const MemoryUse* first = nullptr;
  for (const MemoryUse& use : uses) {
    if (!use.grows_steadily || use.figure.gained_bytes < least_growth) continue;
    if (first == nullptr || use.steps_left() < first->steps_left()) first = &use;
  }
  return first;
}

}  // namespace dispatchprobe::analysis

#include "analysis/window/sleeps.hpp"

#include <algorithm>

#include "analysis/attribution/range_names.hpp"
#include "analysis/window/window.hpp"

namespace dispatchprobe::analysis {

std::optional<double> work_for_sleeper(const Trace& trace, const Sleep& sleep) {
  auto sample = std::ranges::lower_bound(trace.host_samples, sleep.start, {}, &HostSample::time);
  for (; sample != trace.host_samples.end() && sample->time < sleep.end; ++sample) {
    const Frame* frame = sample->thread == sleep.thread ? site_frame(trace.stacks[sample->stack]) : nullptr;
    if (frame == nullptr || !frame->python) continue;
    const std::string& callee = trace.names[frame->callee];
    if (callee == "time.sleep") return 0;
    if (callee.ends_with("Future.result")) return 1;
  }
  return sleep.others_busy < 0 ? std::nullopt : std::optional<double>(sleep.others_busy);
}

Coverage time_paging(const Trace& trace, std::span<const Index> migrations, Span extent) {
  constexpr Nanos between_faults = 600 * microsecond;  // the host's took up to 130 µs on an H100, and 520 on an H200
  Coverage paging;
  Nanos until = no_time;
  for (const Index index : migrations) {
    const Span span = span_of(trace.operations[index]).within(extent);
    paging.add({span.start - between_faults < until ? std::min(until, span.start) : span.start, span.end});
    until = std::max(until, span.end);
  }
  return paging;
}

Coverage idle_sleeps(const IssueOrder& order, Index thread, Span extent) {
  const Trace& trace = order.trace();
  Coverage own;
  double others = 0;
  Nanos known = 0;                // the time for which that was read
  std::map<Index, Nanos> asleep;  // of the other threads that launch kernels, which have steps of their own
  for (const Call& call : trace.calls) {
    const bool launches = call.kind == CallKind::launch || call.kind == CallKind::graph_launch;
    if (launches && call.thread != thread && trace.threads[call.thread].process == order.scope().process &&
        span_of(call).meets(extent))
      asleep.try_emplace(call.thread, 0);
  }
  const Coverage compiling = time_in_compilers(trace)[thread];  // its helpers keep many cores busy
  std::vector<Index> migrations;
  for (Index index = 0; index < trace.operations.size(); ++index) {
    const Operation& operation = trace.operations[index];
    if (operation.migration && order.scope().holds(trace.streams[operation.stream])) migrations.push_back(index);
  }
  const Coverage paging = time_paging(trace, migrations, extent);
  for (const Sleep& sleep : trace.sleeps) {
    const Span span = span_of(sleep).within(extent);
    if (const auto other = asleep.find(sleep.thread); other != asleep.end()) other->second += span.length();
    if (sleep.thread != thread || 2 * (compiling.within(span) + paging.within(span)) > span.length()) continue;
    own.add(span);
    const std::optional<double> work = work_for_sleeper(trace, sleep);
    if (!work) continue;
    others += *work * static_cast<double>(span.length());
    known += span.length();
  }
  others /= static_cast<double>(std::max<Nanos>(1, known));
  for (const auto& other : asleep) others -= 1 - share_of(other.second, extent.length());
  return others < busy_producer ? own : Coverage();
}

std::vector<Span> stretches_between_calls(const Trace& trace, Index thread) {
  constexpr Nanos shortest_stretch = 100 * microsecond;  // no shorter gap counts as a stall
  std::vector<Span> stretches;
  Nanos since = 0;
  for (const Call& call : trace.calls) {
    if (call.thread != thread) continue;
    if (call.start - since >= shortest_stretch) stretches.push_back({since, call.start});
    since = std::max(since, call.end);
  }
  stretches.push_back({since, std::numeric_limits<Nanos>::max()});
  return stretches;
}

Span envelope(const Coverage& sleeps, Span stretch) {
  const Span found = sleeps.hull_within(stretch);
  return {found.start - stretch.start <= polling_error ? stretch.start : found.start,
          stretch.end - found.end <= polling_error ? stretch.end : found.end};
}

std::vector<Nanos> times_over(std::span<const Nanos> starts, std::size_t steps) {
  std::vector<Nanos> times;
  for (std::size_t index = steps; index < starts.size(); ++index)
    times.push_back(starts[index] - starts[index - steps]);
  return times;
}

std::optional<bool> keep_a_clock(std::span<const Nanos> starts) {
  constexpr std::size_t fewest = 48;  // with fewer, chance often gives the wrong answer
  constexpr std::size_t far = 12;
  // Times one step's scatter. It stays near 1 under a clock, and else adds up to 3 or more.
  constexpr double drifting = 1.8;
  if (starts.size() < fewest) return std::nullopt;
  const auto scatter_of = [](std::vector<Nanos>& times) { return quantile(times, 0.9) - quantile(times, 0.1); };
  std::vector<Nanos> over_one = times_over(starts, 1);
  const Nanos period = quantile(over_one, 0.5);
  const Nanos of_one = scatter_of(over_one);
  if (of_one == 0) return std::nullopt;
  std::vector<Nanos> over_many = times_over(starts, far);
  // A dropped frame costs a whole period, which only steady steps can show.
  if (8 * of_one < period) {
    for (Nanos& time : over_many) time = (time + period / 2) % period;
  }
  return share_of(scatter_of(over_many), of_one) < drifting;
}

bool awaits_results(const IssueOrder& order, std::size_t steps) {
  const Trace& trace = order.trace();
  auto results = std::ranges::count_if(trace.calls, [&](const Call& call) {
    return (is_sync(call.kind) || call.kind == CallKind::query) && span_of(call).meets(order.extent());
  });
  for (std::size_t place = 0; place < order.size(); ++place)
    results += order[place].direction == CopyDirection::to_host ? 1 : 0;
  return static_cast<std::size_t>(results) * 10 >= steps;
}

}  // namespace dispatchprobe::analysis

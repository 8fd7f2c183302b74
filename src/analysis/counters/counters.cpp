#include "analysis/counters/counters.hpp"

#include <algorithm>

namespace dispatchprobe::analysis {
namespace {

// NVML names processes that have a context, busy or not, and only our own recordings ask it. SMs that are busy far
// from any recorded work show the rest.
bool others_took_part(const Graph& graph, std::span<const CounterSample> samples, Nanos interval) {
  constexpr double telling_share = 0.05;  // less moves no figure by 5 points
  Coverage own;
  for (const Operation& operation : graph.trace.operations) {
    if (graph.window.scope.holds(graph.trace.streams[operation.stream]))
      own.add({operation.start - interval, operation.end + interval});
  }
  double all = 0;
  double others = 0;
  for (const CounterSample& sample : samples) {
    const double busy = sample.values[Counter::sm_active].value_or(0) * static_cast<double>(span_of(sample).length());
    all += busy;
    if (sample.shared || own.within(span_of(sample)) == 0) others += busy;
  }
  return others > telling_share * all;
}

std::vector<std::pair<Nanos, CounterValues>> counter_series(std::span<const CounterSample> samples, Span shown) {
  constexpr Nanos most_points = 240;  // a small plot's width in pixels
  const Nanos grain = shown.length() / most_points + 1;
  std::vector<std::pair<Nanos, CounterValues>> series;
  auto sample = std::ranges::upper_bound(samples, shown.start, {}, &CounterSample::end);
  while (sample != samples.end() && sample->start < shown.end) {
    CounterMean mean;
    const Nanos start = sample->start;
    for (; sample != samples.end() && sample->start < start + grain; ++sample)
      mean.add(sample->values, span_of(*sample).length());
    series.emplace_back(shown.clamp(start) - shown.start, mean.values());
    // An idle stretch is one long sample, which a line must not cut across.
    if (const Nanos end = std::prev(sample)->end; end - start > 4 * grain && std::prev(sample)->start == start)
      series.emplace_back(shown.clamp(end - 1) - shown.start, series.back().second);
  }
  return series;
}

}  // namespace

std::vector<CounterSample> samples_in(const Graph& graph) {
  const Scope scope = graph.window.scope;
  const auto track = std::ranges::find_if(graph.trace.counters, [&](const CounterTrack& one) {
    return one.device == scope.device && (one.process == no_index || one.process == scope.process);
  });
  if (track == graph.trace.counters.end()) return {};
  const std::optional<Span> unrecorded = unrecorded_stretch(graph.trace, scope.process);
  std::vector<CounterSample> samples;
  std::ranges::copy_if(track->samples, std::back_inserter(samples), [&](const CounterSample& sample) {
    return span_of(sample).meets(graph.window.span) && !(unrecorded && span_of(sample).meets(*unrecorded));
  });
  return samples;
}

std::optional<CounterFigures> counter_figures(const Graph& graph, std::span<const CounterSample> samples) {
  if (samples.empty()) return std::nullopt;
  CounterMean mean;
  std::vector<Nanos> lengths;
  lengths.reserve(samples.size());
  for (const CounterSample& sample : samples) {
    mean.add(sample.values, span_of(sample).within(graph.window.span).length());
    lengths.push_back(span_of(sample).length());
  }
  const Nanos interval = quantile(lengths, 0.25);  // idle samples are merged, so half may be long
  constexpr Nanos fewest_samples_to_draw = 30;
  const Span step = graph.window.typical_iteration();
  const Span shown{step.start, std::max(step.end, step.start + fewest_samples_to_draw * interval)};
  return CounterFigures{.samples = samples.size(),
                        .interval_ns = interval,
                        .shared = others_took_part(graph, samples, interval),
                        .mean = mean.values(),
                        .series = counter_series(samples, shown)};
}

std::optional<Bottleneck> bottleneck_of(const CounterValues& values) {
  using enum Counter;
  if (!values[dram_throughput] || !values[instruction_throughput]) return std::nullopt;
  Bottleneck busiest{.limit = Limit::memory};
  const auto weigh = [&](Limit limit, std::initializer_list<Counter> units) {
    for (const Counter unit : units) {
      if (values[unit] > busiest.share) busiest = {limit, unit, *values[unit]};
    }
  };
  weigh(Limit::memory, {dram_throughput, l2_throughput, l1_throughput});
  weigh(Limit::arithmetic, {tensor_active, instruction_throughput, integer_active, special_active});
  // Where the two share a pipe, its counter has the tensor cores' work too.
  if (values[tensor_active].value_or(0) < values[fp64_active].value_or(0) / 2) weigh(Limit::arithmetic, {fp64_active});
  // Tensor cores take their operands through shared memory, which is then as busy as they are, give or take.
  constexpr double about_as_busy = 0.9;
  if (busiest.unit == l1_throughput && values[tensor_active] > about_as_busy * busiest.share)
    busiest = {Limit::arithmetic, tensor_active, *values[tensor_active]};
  if (busiest.share < near_its_limit) busiest.limit = Limit::latency;
  return busiest;
}

}  // namespace dispatchprobe::analysis

#include "analysis/replay/own_pace.hpp"

#include <algorithm>

// A step issues a fixed number of launches, so the time from any launch to the one that many later is a step's.
namespace dispatchprobe::analysis {
namespace {

struct Calls {
  std::vector<Nanos> launches;
  std::size_t others = 0;  // copies and waits
  Nanos all = 0;

  double others_per_launch() const { return share_of(static_cast<Nanos>(others), std::ssize(launches)); }
};

Calls calls_in(const Trace& trace, Scope scope, Span span) {
  Calls found;
  auto call = std::ranges::lower_bound(trace.calls, span.start, {}, &Call::start);
  for (; call != trace.calls.end() && call->start < span.end; ++call) {
    if (trace.threads[call->thread].process != scope.process) continue;
    ++found.all;
    if (call->kind == CallKind::launch) found.launches.push_back(call->start);
    if (call->kind == CallKind::copy_async || call->kind == CallKind::copy_blocking || is_sync(call->kind))
      ++found.others;
  }
  return found;
}

// A host whose core is shared runs a third slower for tenths of a second, so the two are compared at their best.
Nanos best_time_for(std::size_t launches, std::span<const Nanos> starts) {
  std::vector<Nanos> times(starts.size() - launches);
  for (std::size_t index = 0; index < times.size(); ++index) times[index] = starts[index + launches] - starts[index];
  return quantile(times, 0.1);
}

}  // namespace

std::optional<Nanos> recording_cost_per_step(const Graph& graph) {
  constexpr Nanos switching = 50 * millisecond;  // the most that lies between the stretch and the steps beside it
  constexpr double same_mix = 0.25;
  const SteadyPart& window = graph.window;
  const std::optional<Span> stretch = unrecorded_stretch(graph.trace, window.scope.process);
  if (!stretch || window.iterations() < 2 || window.paced()) return std::nullopt;
  const Nanos step = window.typical_iteration().length();
  const Nanos apart = std::max(window.span.start - stretch->end, stretch->start - window.span.end);
  if (apart < 0 || apart > 3 * step + switching) return std::nullopt;

  const Calls recorded = calls_in(graph.trace, window.scope, window.span);
  const Calls unrecorded = calls_in(graph.trace, window.scope, *stretch);
  const std::size_t per_step = (recorded.launches.size() + window.iterations() / 2) / window.iterations();
  if (per_step == 0 || 4 * unrecorded.launches.size() < 5 * per_step + 4) return std::nullopt;
  const double mix = recorded.others_per_launch();
  if (std::abs(unrecorded.others_per_launch() - mix) > same_mix * mix + 1.0 / static_cast<double>(per_step))
    return std::nullopt;
  const double left =
      share_of(best_time_for(per_step, unrecorded.launches), best_time_for(per_step, recorded.launches));
  // Of the mean step, since the tracer slows with the host. What a step takes beyond twice the usual is other work.
  Nanos total = 0;
  for (std::size_t index = 0; index < window.iterations(); ++index)
    total += std::min(window.iteration(index).length(), 2 * step);
  const Nanos cost = scaled(total / std::ssize(window.steps), 1 - left);
  if (cost <= 0) return std::nullopt;
  // In the stretch each call is still recorded, and the driver still reports each launch to CUPTI. That is most of what
  // the calibration loop pays.
  return cost + graph.trace.provenance.tracer_cost_per_call.value_or(0) * recorded.all / std::ssize(window.steps);
}

}  // namespace dispatchprobe::analysis

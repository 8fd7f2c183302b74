#include "analysis/window/window.hpp"

#include <algorithm>

#include "analysis/window/loops.hpp"

namespace dispatchprobe::analysis {
namespace {

constexpr Nanos unseen_backlog = millisecond;

// From the call that issued the first operation to the end of the last. Nothing if none meets `limits`.
std::optional<Span> extent_of(const Trace& trace, Scope scope, Span limits) {
  std::optional<Span> extent;
  for (const Operation& operation : trace.operations) {
    if (!scope.holds(trace.streams[operation.stream]) || !span_of(operation).meets(limits)) continue;
    if (!extent) extent = Span{operation.start, operation.start};
    if (operation.call != no_index) extent->start = std::min(extent->start, trace.calls[operation.call].start);
    extent->end = std::max({extent->end, operation.start, operation.end});
  }
  return extent ? std::optional(extent->within(limits)) : std::nullopt;
}

// A capture may begin while the GPU is busy with earlier work, of which it holds no record. Under the Windows driver
// the same picture is a batch held back, which belongs in the window.
void skip_unseen_backlog(const IssueOrder& order, SteadyPart& window) {
  const Trace& trace = order.trace();
  const DriverModel model = trace.machine.driver_model;
  if (model != DriverModel::unknown && model != DriverModel::linux_native) return;
  const Operation& first = order[0];
  if (first.call == no_index || first.start - trace.calls[first.call].end < unseen_backlog) return;
  if (first.submitted != no_time || first.start <= window.span.start || first.start >= window.span.end) return;
  if (window.paced() || (window.iterations() > 0 && first.start >= window.boundaries[1])) return;
  window.span.start = first.start;
  if (window.iterations() > 0) window.boundaries.front() = window.steps.front().span.start = first.start;
}

SteadyPart without_steps(Scope scope, Span span, std::string chosen_by) {
  return {{.chosen_by = std::move(chosen_by)}, scope, span};
}

std::optional<SteadyPart> chosen_part(const Trace& trace, Scope scope, const Options& options) {
  const Span limits{options.from.value_or(std::numeric_limits<Nanos>::min()),
                    options.to.value_or(std::numeric_limits<Nanos>::max())};
  const std::optional<Span> extent = extent_of(trace, scope, limits);
  if (!extent) return std::nullopt;
  if (options.from || options.to) {
    const Span whole = *extent_of(trace, scope, {std::numeric_limits<Nanos>::min(), std::numeric_limits<Nanos>::max()});
    const Span span{options.from ? std::max<Nanos>(0, *options.from) : extent->start,
                    options.to ? std::min(*options.to, whole.end) : extent->end};
    return without_steps(scope, {span.start, std::max(span.start, span.end)}, "--from and --to");
  }
  if (options.whole) return without_steps(scope, *extent, "--whole");
  std::optional<Loop> loop = loop_of_range(IssueOrder(trace, scope), options.range);
  return loop ? std::optional(part_of(scope, std::move(*loop))) : std::nullopt;
}

// A span that the user chose has no steps, but the program still waits for input in it.
void keep_pauses(const IssueOrder& order, SteadyPart& window) {
  const std::optional<Loop> loop = order.size() == 0 ? std::nullopt : find_loop(order);
  if (!loop || !loop->paced()) return;
  window.by_thread = loop->by_thread;
  for (const Pause& pause : loop->pauses) {
    const Span inside = pause.span.within(window.span);
    if (inside.length() > 0) window.pauses.push_back({inside, std::min(pause.asleep, inside.length()), pause.thread});
  }
}

// The recorder's own ranges need no search. A load in the middle of a `run` is part of what it measures.
std::optional<SteadyPart> marked_part(const IssueOrder& order) {
  const std::string& marked = order.trace().provenance.iteration_range;
  const std::optional<Loop> loop = marked.empty() ? std::nullopt : loop_of_range(order, marked);
  if (!loop) return std::nullopt;
  SteadyPart part = part_of(order.scope(), std::move(steady_pieces(*loop, {}).front()));
  return part.span.length() > 0 ? std::optional(std::move(part)) : std::nullopt;
}

}  // namespace

std::size_t SteadyPart::iteration_at(Nanos time) const {
  if (boundaries.empty()) return 0;
  const auto inner = boundaries.begin() + 1;
  return static_cast<std::size_t>(std::upper_bound(inner, boundaries.end() - 1, time) - inner);
}

Nanos Loop::time_in_steps() const {
  Nanos total = 0;
  for (const Iteration& step : steps) total += step.span.length();
  return total;
}

Nanos SteadyPart::working_time() const { return paced() ? time_in_steps() : span.length(); }

std::size_t SteadyPart::typical_step() const {
  const auto step =
      std::ranges::find(steps, median_latency(steps), [](const Iteration& each) { return each.span.length(); });
  return static_cast<std::size_t>(step - steps.begin());
}

Span SteadyPart::typical_iteration() const {
  if (steps.empty()) return span;
  return paced() || by_thread ? steps[typical_step()].span : iteration(typical_step());
}

std::optional<SteadyPart> find_window(const Trace& trace, Scope scope, const Options& options) {
  const Provenance& provenance = trace.provenance;
  if (options.from || options.to || options.whole || !options.range.empty()) {
    std::optional<SteadyPart> window = chosen_part(trace, scope, options);
    if (!window) return std::nullopt;
    window->chosen_by_user = true;
    if (window->steps.empty() && !provenance.synthetic) keep_pauses(IssueOrder(trace, scope), *window);
    window->of_passes = provenance.synthetic && window->marked && options.range == provenance.iteration_range;
    window->slow = find_slow_steps(*window);
    tile_phases(trace, {}, *window);
    return window;
  }
  const IssueOrder order(trace, scope);
  std::vector<Phase> others;
  std::optional<SteadyPart> window = marked_part(order);
  if (window) {
    window->of_passes = provenance.synthetic;
  } else if (order.size() == 0) {
    window = chosen_part(trace, scope, {.whole = true});
    window->chosen_by = "all the work";
  } else {
    window = main_part(order, options.phase, others);
    // Managed pages may go on moving after the last kernel.
    if (window->steps.empty() && others.empty())
      window->span.end = chosen_part(trace, scope, {.whole = true})->span.end;
  }
  if (order.size() > 0) skip_unseen_backlog(order, *window);
  window->trains = trains(order);
  window->slow = find_slow_steps(*window);
  for (SteadyPart& rival : window->rivals) {
    rival.trains = window->trains;
    rival.slow = find_slow_steps(rival);
  }
  tile_phases(trace, std::move(others), *window);
  return window;
}

}  // namespace dispatchprobe::analysis

#include "analysis/window/window.hpp"

#include <algorithm>

#include "analysis/window/iterations.hpp"

namespace dispatchprobe::analysis {
namespace {

constexpr double warming_up = 1.25;  // times the usual iteration
constexpr double winding_down = 2;
constexpr Nanos unseen_backlog = millisecond;

Nanos median_iteration(const std::vector<Nanos>& boundaries) {
  std::vector<Nanos> lengths(boundaries.size() - 1);
  for (std::size_t index = 0; index < lengths.size(); ++index)
    lengths[index] = boundaries[index + 1] - boundaries[index];
  return quantile(lengths, 0.5);
}

void drop_unsteady_ends(const IssueOrder& order, std::vector<Nanos>& boundaries) {
  const Nanos usual = median_iteration(boundaries);
  const std::size_t count = boundaries.size() - 1;
  std::size_t slow = count > 1 && loads_code_in(order, {boundaries[0], boundaries[1]}) ? 1 : 0;
  while (slow < count / 2 && boundaries[slow + 1] - boundaries[slow] > scaled(usual, warming_up)) ++slow;
  if (count - slow > 2 && boundaries[count] - boundaries[count - 1] > scaled(usual, winding_down))
    boundaries.pop_back();
  boundaries.erase(boundaries.begin(), boundaries.begin() + static_cast<std::ptrdiff_t>(slow));
}

SteadyPart part_of(Scope scope, Iterations iterations) {
  const Span span{iterations.boundaries.front(), iterations.boundaries.back()};
  return {.scope = scope,
          .span = span,
          .boundaries = std::move(iterations.boundaries),
          .chosen_by = std::move(iterations.chosen_by),
          .prefill = iterations.prefill};
}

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
  if (window.iterations() > 0 && first.start >= window.boundaries[1]) return;
  window.span.start = first.start;
  if (window.iterations() > 0) window.boundaries.front() = first.start;
}

SteadyPart steady_part(const IssueOrder& order, Span extent) {
  const std::string& marked = order.trace().provenance.iteration_range;
  std::optional<Iterations> iterations = marked.empty() ? std::nullopt : iterations_of_range(order, marked);
  const bool of_passes = iterations && order.trace().provenance.synthetic;
  if (!iterations) iterations = iterations_from_ranges(order);
  if (!iterations) iterations = iterations_from_sequence(order);
  if (iterations) {
    drop_unsteady_ends(order, iterations->boundaries);
    SteadyPart window = part_of(order.scope(), std::move(*iterations));
    window.of_passes = of_passes;
    if (window.span.length() > 0) return window;
  }
  const Nanos start = extent.clamp(end_of_start_up(order));
  return {order.scope(), {start, extent.end}, {}, start > extent.start ? "the work after start-up" : "all the work"};
}

}  // namespace

std::size_t SteadyPart::iteration_at(Nanos time) const {
  if (boundaries.empty()) return 0;
  const auto inner = boundaries.begin() + 1;
  return static_cast<std::size_t>(std::upper_bound(inner, boundaries.end() - 1, time) - inner);
}

Span SteadyPart::typical_iteration() const {
  if (boundaries.empty()) return span;
  const Nanos usual = median_iteration(boundaries);
  std::size_t index = 0;
  while (boundaries[index + 1] - boundaries[index] != usual) ++index;
  return iteration(index);
}

std::optional<SteadyPart> find_window(const Trace& trace, Scope scope, const Options& options) {
  const Span limits{options.from.value_or(std::numeric_limits<Nanos>::min()),
                    options.to.value_or(std::numeric_limits<Nanos>::max())};
  std::optional<Span> extent = extent_of(trace, scope, limits);
  if (!extent) return std::nullopt;
  if (options.from || options.to) {
    const Span whole = *extent_of(trace, scope, {std::numeric_limits<Nanos>::min(), std::numeric_limits<Nanos>::max()});
    const Span span{options.from ? std::max<Nanos>(0, *options.from) : extent->start,
                    options.to ? std::min(*options.to, whole.end) : extent->end};
    return SteadyPart{scope, {span.start, std::max(span.start, span.end)}, {}, "--from and --to", true};
  }
  if (options.whole) return SteadyPart{scope, *extent, {}, "--whole", true};

  const IssueOrder order(trace, scope);
  if (!options.range.empty()) {
    std::optional<Iterations> iterations = iterations_of_range(order, options.range);
    if (!iterations) return std::nullopt;
    SteadyPart window = part_of(scope, std::move(*iterations));
    window.chosen_by_user = true;
    window.of_passes = trace.provenance.synthetic && options.range == trace.provenance.iteration_range;
    return window;
  }
  if (order.size() == 0) return SteadyPart{scope, *extent, {}, "all the work"};
  SteadyPart window = steady_part(order, *extent);
  skip_unseen_backlog(order, window);
  return window;
}

}  // namespace dispatchprobe::analysis

#include "analysis/figures/figures.hpp"

#include <algorithm>
#include <map>

namespace dispatchprobe::analysis {
namespace {

// Calls `visit` with each of the scope's operations in the window and its clipped span, by start.
template <typename Visit>
void for_each_operation(const Graph& graph, Visit visit) {
  for (const Operation& operation : graph.trace.operations) {
    if (operation.start > graph.window.span.end) break;
    if (!span_of(operation).meets(graph.window.span) ||
        !graph.window.scope.holds(graph.trace.streams[operation.stream]))
      continue;
    visit(operation, span_of(operation).within(graph.window.span));
  }
}

}  // namespace

Coverage unexplained_time(const Graph& graph) {
  std::vector<Span> spans;
  for (const Task& task : graph.tasks) {
    if (task.held_by == Cause::unexplained && task.held_ns >= longest_wake_up && graph.operation(task).call != no_index)
      spans.push_back({task.start - task.held_ns, task.start});
  }
  for (const Step& step : graph.steps) {
    if (step.overstays_by() == Cause::unexplained && Graph::overstay(step) > 0)
      spans.push_back({step.end - step.tail, step.end});
  }
  return union_of(std::move(spans));
}

Coverage busy_time(const Graph& graph) {
  Coverage busy;
  busy.reserve(graph.tasks.size());  // growing would briefly hold it twice
  for_each_operation(graph, [&](const Operation& /*operation*/, Span span) { busy.add(span); });
  return busy;
}

GapFigures gap_figures(const Coverage& busy, const Coverage& unexplained) {
  GapFigures figures;
  std::vector<Nanos> gaps;
  gaps.reserve(busy.size());
  for (std::size_t index = 1; index < busy.size(); ++index) {
    const Span gap{busy[index - 1].end, busy[index].start};
    if (unexplained.within(gap) * 2 > gap.length()) continue;
    gaps.push_back(gap.length());
    figures.total_ns += gap.length();
  }
  figures.count = gaps.size();
  if (gaps.empty()) return figures;
  figures.median_ns = quantile(gaps, 0.5);
  figures.p90_ns = quantile(gaps, 0.9);
  figures.p99_ns = quantile(gaps, 0.99);
  figures.longest_ns = std::ranges::max(gaps);
  return figures;
}

OverlapFigures overlap_figures(const Graph& graph) {
  Coverage copies;
  copies.reserve(graph.tasks.size());
  for_each_operation(graph, [&](const Operation& operation, Span span) {
    if (operation.kind == OperationKind::copy) copies.add(span);
  });
  Coverage kernels_beside_copies;  // keeping every kernel would set the peak of memory
  CoveredTime kernels;
  Nanos kernel_ns = 0;
  for_each_operation(graph, [&](const Operation& operation, Span span) {
    if (operation.kind != OperationKind::kernel) return;
    kernels.add(span);
    if (copies.within(span) > 0) kernels_beside_copies.add(span);
    kernel_ns += span.length();
  });
  struct Traffic {
    DirectionFigures figures;
    Nanos sized_ns = 0;  // the whole length of the copies whose size is known
  };
  std::map<CopyDirection, Traffic> directions;
  Nanos copy_ns = 0;
  Nanos beside_kernels = 0;
  for_each_operation(graph, [&](const Operation& operation, Span span) {
    if (operation.kind != OperationKind::copy) return;
    copy_ns += span.length();
    beside_kernels += kernels_beside_copies.within(span);
    Traffic& traffic = directions[operation.direction];
    traffic.figures.count += operation.copy_count;
    traffic.figures.total_ns += span.length();
    if (operation.bytes == no_bytes) return;
    traffic.figures.bytes = traffic.figures.bytes.value_or(0) + operation.bytes;
    traffic.sized_ns += span_of(operation).length();
  });

  OverlapFigures overlap;
  if (kernels.total() > 0) overlap.kernel_concurrency = share_of(kernel_ns, kernels.total());
  if (copy_ns > 0) overlap.copy_overlap = share_of(beside_kernels, copy_ns);
  for (auto& [direction, traffic] : directions) {
    traffic.figures.direction = direction;
    if (traffic.sized_ns > 0)
      traffic.figures.bytes_per_second =
          static_cast<double>(*traffic.figures.bytes) / share_of(traffic.sized_ns, second);
    overlap.directions.push_back(traffic.figures);
  }
  return overlap;
}

}  // namespace dispatchprobe::analysis

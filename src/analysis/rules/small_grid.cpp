#include <algorithm>

#include "analysis/rules/phrases.hpp"
#include "analysis/rules/shapes.hpp"

namespace dispatchprobe::analysis {

std::optional<Diagnosis> detect_small_grid(const Subject& subject) {
  constexpr double most_sms_used = 0.5;            // then twice the blocks would fit
  constexpr Nanos ample_work = 500 * microsecond;  // spread over a hundred SMs, it would still outlast a launch
  const Graph& graph = subject.graph;
  if (subject.gpu == nullptr || !subject.gpu->sm_count) return std::nullopt;
  const auto has_few_blocks = [&](const KernelGroup& group) {
    return blocks_of(*group.shape) <= most_sms_used * sms_for(*group.shape, *subject.gpu);
  };
  // A library's few warps have been tuned to keep an SM busy.
  const auto has_few_warps = [&](const KernelGroup& group) {
    constexpr double most_threads_an_sm = threads_that_busy_an_sm / 4;
    const double sms = sms_for(*group.shape, *subject.gpu);
    return is_resizable(subject, group) && group.residency &&
           2 * blocks_of(*group.shape) <= group.residency->blocks * sms &&
           blocks_of(*group.shape) * threads_of(*group.shape) <= most_threads_an_sm * sms;
  };
  const auto is_small = [&](const KernelGroup& group) {
    return !is_near_a_limit(group) && (has_few_blocks(group) || has_few_warps(group));
  };
  const std::optional<ShapeFault> fault = find_shape_fault(subject, is_small);
  if (!fault) return std::nullopt;

  // The blocks of all kernels that ran while the worst one did, on average.
  const KernelGroup& group = *fault->worst;
  const double sms = sms_for(*group.shape, *subject.gpu);
  std::vector<Span> runs;
  for (const Task& task : graph.tasks) {
    const Operation& operation = graph.operation(task);
    if (graph.on_device(task) && operation.name == group.name &&
        operation.shape == graph.operation(graph.tasks[group.first_task]).shape)
      runs.push_back(span_of(task));
  }
  const Coverage running = union_of(std::move(runs));
  double block_time = 0;
  for (const Task& task : graph.tasks) {
    const Operation& operation = graph.operation(task);
    if (operation.kind != OperationKind::kernel || !graph.on_device(task)) continue;
    const double blocks =
        operation.shape == no_index ? sms : std::min(sms, blocks_of(graph.trace.shapes[operation.shape]));
    block_time += blocks * static_cast<double>(running.within(span_of(task)));
  }
  const double together = block_time / static_cast<double>(running.total());
  const double own = blocks_of(*group.shape);
  if (together > (has_few_blocks(group) ? most_sms_used * sms : 1.5 * std::min(own, sms))) return std::nullopt;

  Diagnosis found = describe_shape_fault(
      subject, *fault, "Kernels have too few blocks to fill the GPU.",
      fmt::format("has {} for {:.0f} SMs{}", counted(static_cast<std::uint64_t>(own), "block"), sms,
                  together > 1.5 * own ? fmt::format(", and {:.0f} with what runs beside it", together) : ""));
  if (!has_few_blocks(group))
    found.summary += fmt::format(" That is {:.0f} threads for each SM, too few to hide their waits.",
                                 own * threads_of(*group.shape) / sms);
  weigh_by_counters(subject, *fault, found);
  found.evidence.emplace_back("blocks_running", together);
  if (is_resizable(subject, group)) {
    const double filling = sms * (group.residency ? group.residency->blocks : 1);
    found.advice = fmt::format("split the work over more blocks: {} of this size fit at once.",
                               format_count(static_cast<std::uint64_t>(filling)));
    if (graph.window.iterations() > 0 && group.count >= 2 * graph.window.iterations())
      found.advice += " If a step's launches of it are independent, make them one, or give each a stream.";
  } else if (group.origin != KernelOrigin::own && group.total_ns / static_cast<Nanos>(group.count) >= ample_work) {
    found.advice =
        "the library takes its blocks from the shape of the call, and there is work for many more. Give it more and "
        "smaller items: reduce in two stages, split each item's loop, or batch the inputs.";
  } else {
    found.strategy = StrategyId::spread;
    found.advice =
        "give each launch more work, as with a larger batch, or run independent work beside it in other streams.";
  }
  return found;
}

}  // namespace dispatchprobe::analysis

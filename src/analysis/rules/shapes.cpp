#include "analysis/rules/shapes.hpp"

#include <algorithm>

#include "analysis/rules/phrases.hpp"
#include "model/counter_words.hpp"

namespace dispatchprobe::analysis {

std::optional<ShapeFault> find_shape_fault(const Subject& subject,
                                           const std::function<bool(const KernelGroup&)>& has_fault) {
  constexpr Nanos shortest_kernel = 10 * microsecond;  // a shorter one is mostly launch
  if (subject.gpu == nullptr || subject.gpu->sm_count.value_or(0) <= 0) return std::nullopt;
  ShapeFault fault;
  Nanos faulty_ns = 0;
  Nanos unused_ns = 0;
  Nanos all_ns = 0;
  for (const KernelGroup& group : subject.kernels) {
    all_ns += group.total_ns;
    const bool has_shape = group.shape != nullptr && blocks_of(*group.shape) >= 1 && threads_of(*group.shape) >= 1;
    if (!has_shape || group.origin == KernelOrigin::communication ||
        group.total_ns / static_cast<Nanos>(group.count) < shortest_kernel)
      continue;
    if (!has_fault(group)) continue;
    if (fault.groups++ == 0) fault.worst = &group;
    faulty_ns += group.total_ns;
    if (waits_on_latency(subject, group)) unused_ns += scaled(group.total_ns, 1 - group.bottleneck->share);
  }
  // Kernels that overlap share the time in which they run.
  fault.share = share_of(faulty_ns, all_ns) * subject.share(std::min(all_ns, subject.window.busy_ns));
  fault.unused = fault.share * share_of(unused_ns, faulty_ns);
  return fault.share >= problem_gain ? std::optional(fault) : std::nullopt;
}

bool is_resizable(const Subject& subject, const KernelGroup& group) {
  return group.origin == KernelOrigin::own && !subject.trace.provenance.timed_kernels;
}

bool is_near_a_limit(const KernelGroup& group) { return group.bottleneck && group.bottleneck->limit != Limit::latency; }

bool waits_on_latency(const Subject& subject, const KernelGroup& group) {
  return group.bottleneck && group.bottleneck->limit == Limit::latency && !subject.trace.provenance.timed_kernels;
}

void weigh_by_counters(const Subject& subject, const ShapeFault& fault, Diagnosis& found) {
  const KernelGroup& group = *fault.worst;
  if (!waits_on_latency(subject, group)) return;
  found.summary += fmt::format(" It is {}.", describe_limit(*group.bottleneck));
  if (!group.counters[Counter::l1_throughput] || !group.counters[Counter::fp64_active])
    found.summary += " Not every unit was counted, so a cache or double precision may still be the limit.";
  found.cost = fault.unused;
  found.provable = !subject.counters->shared;
  if (const auto achieved = group.counters.achieved_occupancy())
    found.evidence.emplace_back("achieved_occupancy", *achieved);
  found.evidence.emplace_back("busiest_unit_share", group.bottleneck->share);
}

Diagnosis describe_shape_fault(const Subject& subject, const ShapeFault& fault, std::string headline,
                               const std::string& what) {
  const Graph& graph = subject.graph;
  const KernelGroup& group = *fault.worst;
  const Task& task = graph.tasks[group.first_task];
  const std::string name = short_name(subject.trace.names[group.name]);
  Diagnosis found{.headline = std::move(headline),
                  .evidence = evidence_of({group.count, group.total_ns}, span_of(task)),
                  .strategy = StrategyId::resize,
                  .weight = fault.share};
  found.summary = fmt::format(
      "Kernel '{}' {}. {} {} of the time{}.", name, what,
      fault.groups == 1 ? "It takes" : fmt::format("It and {} like it take", counted(fault.groups - 1, "other")),
      format_percent(fault.share), graph.window.paced() ? " inside steps" : "");
  add_stream(found.evidence, "stream", graph, task);
  found.evidence.insert(found.evidence.end(), {{"kernel", name},
                                               {"blocks", blocks_of(*group.shape)},
                                               {"threads", threads_of(*group.shape)},
                                               {"sms", std::int64_t{sms_for(*group.shape, *subject.gpu)}}});
  if (group.residency) found.evidence.emplace_back("occupancy", group.residency->occupancy);
  if (task.step != no_index) found.calls.push_back(graph.steps[task.step].call);
  return found;
}

}  // namespace dispatchprobe::analysis

#include "analysis/kernel_groups.hpp"

#include <algorithm>
#include <map>

namespace dispatchprobe::analysis {

std::vector<KernelGroup> group_kernels(const Graph& graph) {
  const Gpu* gpu = find_gpu(graph.trace, graph.window.scope.device);
  std::vector<KernelGroup> groups;
  std::map<std::pair<NameId, Index>, std::size_t> places;
  for (Index index = 0; index < graph.tasks.size(); ++index) {
    const Task& task = graph.tasks[index];
    const Operation& operation = graph.operation(task);
    if (operation.kind != OperationKind::kernel || operation.whole_graph || !graph.on_device(task)) continue;
    const auto [place, is_new] = places.try_emplace({operation.name, operation.shape}, groups.size());
    if (is_new) {
      KernelGroup group{.name = operation.name, .origin = graph.origins[operation.name], .first_task = index};
      if (operation.shape != no_index) group.shape = &graph.trace.shapes[operation.shape];
      if (group.shape != nullptr && gpu != nullptr) group.residency = residency_of(*group.shape, *gpu);
      groups.push_back(group);
    }
    ++groups[place->second].count;
    groups[place->second].total_ns += span_of(task).length();
  }
  std::ranges::stable_sort(groups, std::greater{}, &KernelGroup::total_ns);
  return groups;
}

}  // namespace dispatchprobe::analysis

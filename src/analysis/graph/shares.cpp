#include <algorithm>
#include <map>
#include <queue>

#include "analysis/graph/stages.hpp"
#include "analysis/occupancy.hpp"

// How much of the SMs or of a copy engine each task takes, so that a replay overlaps only what would fit.
namespace dispatchprobe::analysis {
namespace {

float share_of_sms(const Trace& trace, const KernelShape& shape, const Gpu* gpu) {
  if (gpu == nullptr || gpu->sm_count.value_or(0) <= 0 || blocks_of(shape) < 1 || threads_of(shape) < 1) return 1;
  const std::optional<Residency> residency = residency_of(shape, *gpu);
  double per_sm = residency ? residency->blocks : 1;
  // Real kernels slow each other down well before an SM is full. Those that spin for a set time do not.
  if (!trace.provenance.timed_kernels)
    per_sm = std::min(per_sm, std::ceil(threads_that_busy_an_sm / threads_of(shape)));
  const double sms = std::min<double>(blocks_of(shape) / per_sm, sms_for(shape, *gpu));
  return static_cast<float>(std::min(1.0, sms / *gpu->sm_count));
}

void assign_resources(Graph& graph) {
  std::map<std::pair<int, Index>, float> by_shape;
  for (Task& task : graph.tasks) {
    const Operation& operation = graph.operation(task);
    if (task.busy_as == Cause::kernel) {
      const int device = graph.stream(task).device;
      const auto [entry, is_new] = by_shape.try_emplace({device, operation.shape}, 1.0F);
      if (is_new && operation.shape != no_index) {
        entry->second = share_of_sms(graph.trace, graph.trace.shapes[operation.shape], find_gpu(graph.trace, device));
      }
      task.resource = Resource::sms;
      task.share = entry->second;
    } else if (crosses_host_link(operation)) {
      task.resource = operation.direction == CopyDirection::to_device ? Resource::upload : Resource::download;
      task.share = span_of(task).length() < small_copy_time ? 0 : 1;
    }
  }
}

// The load only rises when a task starts, so a task's peak is the highest load at any start while it runs.
void find_peaks(const Graph& graph, std::span<const Index> by_start, std::vector<float>& peaks) {
  using Running = std::pair<Nanos, float>;
  std::priority_queue<Running, std::vector<Running>, std::greater<>> running;
  double load = 0;
  for (const Index index : by_start) {
    const Task& task = graph.tasks[index];
    for (; !running.empty() && running.top().first <= task.start; running.pop()) load -= running.top().second;
    running.emplace(task.end, task.share);
    load += task.share;
    peaks[index] = static_cast<float>(load);
  }
  std::vector<std::pair<Nanos, float>> highs;  // later starts with ever higher loads, the latest first
  for (std::size_t place = by_start.size(); place-- > 0;) {
    const Index index = by_start[place];
    const Task& task = graph.tasks[index];
    while (!highs.empty() && highs.back().second <= peaks[index]) highs.pop_back();
    highs.emplace_back(task.start, peaks[index]);
    const auto highest = std::ranges::partition_point(highs, [&](const auto& high) { return high.first >= task.end; });
    if (highest != highs.end()) peaks[index] = highest->second;
  }
}

}  // namespace

std::vector<float> measure_shares(Graph& graph, const TaskOrder& order) {
  assign_resources(graph);
  std::map<std::pair<int, Resource>, std::vector<Index>> users;
  for (const Index index : order.by_start()) {
    const Task& task = graph.tasks[index];
    if (task.resource != Resource::none) users[{graph.stream(task).device, task.resource}].push_back(index);
  }
  std::vector<float> peaks(graph.tasks.size(), 0);
  for (const auto& entry : users) find_peaks(graph, entry.second, peaks);
  // What did run side by side has already paid for it in its duration.
  for (Index index = 0; index < graph.tasks.size(); ++index) graph.tasks[index].share /= std::max(1.0F, peaks[index]);
  return peaks;
}

}  // namespace dispatchprobe::analysis

#include "twin/crowding.hpp"

#include <algorithm>

#include "analysis/occupancy.hpp"

namespace dispatchprobe::twin {
namespace {

constexpr std::size_t most_neighbours = 128;  // as many kernels as a GPU runs at once

struct Tenant {
  Index task = 0;
  analysis::Span span;
  double resident = 0;   // blocks of its shape that the GPU holds; 0 if unknown
  double footprint = 0;  // the part of the GPU that its grid takes
  double others = 0;     // the most that smaller kernels beside it took
};

std::vector<Tenant> tenants_of(const analysis::Graph& graph, const Excerpt& excerpt) {
  const Gpu* gpu = analysis::find_gpu(graph.trace, graph.window.scope.device);
  std::map<Index, double> resident;
  std::vector<Tenant> tenants;
  for (Index step = excerpt.first_step; step < excerpt.end_step; ++step) {
    for (const Index task : tasks_of(graph, step)) {
      const Operation& operation = graph.operation(graph.tasks[task]);
      if (operation.kind != OperationKind::kernel || operation.shape == no_index) continue;
      const KernelShape& shape = graph.trace.shapes[operation.shape];
      const auto [entry, is_new] = resident.try_emplace(operation.shape, 0);
      const auto residency = is_new && gpu != nullptr ? analysis::residency_of(shape, *gpu) : std::nullopt;
      if (residency) entry->second = residency->blocks * analysis::sms_for(shape, *gpu);
      tenants.push_back({task, analysis::span_of(operation), entry->second,
                         entry->second > 0 ? std::min(1.0, analysis::blocks_of(shape) / entry->second) : 0});
    }
  }
  std::ranges::stable_sort(tenants, {}, [](const Tenant& tenant) { return tenant.span.start; });
  return tenants;
}

}  // namespace

std::map<Index, Crowding> find_crowding(const analysis::Graph& graph, const Excerpt& excerpt) {
  constexpr double large = 0.5;
  const auto stream_of = [&](const Tenant& tenant) { return graph.operation(graph.tasks[tenant.task]).stream; };
  std::vector<Tenant> tenants = tenants_of(graph, excerpt);
  std::map<Index, Crowding> found;
  std::vector<Tenant*> running;
  for (Tenant& later : tenants) {
    std::erase_if(running, [&](const Tenant* earlier) { return earlier->span.end <= later.span.start; });
    for (Tenant* earlier : running) {
      if (stream_of(*earlier) == stream_of(later)) continue;
      const Nanos overlap = later.span.within(earlier->span).length();
      if (std::min(earlier->footprint, later.footprint) > large && earlier->span.end < later.span.end) {
        found[later.task].behind = std::max(found[later.task].behind, overlap);
      } else if (4 * overlap > std::min(earlier->span.length(), later.span.length())) {
        found[earlier->task].beside = found[later.task].beside = true;
        const bool earlier_yields = earlier->footprint >= later.footprint;
        Tenant& larger = earlier_yields ? *earlier : later;
        Tenant& smaller = earlier_yields ? later : *earlier;
        larger.others = std::max(larger.others, smaller.footprint);
        if (smaller.footprint > large) smaller.others = large;
      }
    }
    if (running.size() < most_neighbours) running.push_back(&later);
  }
  for (const Tenant& tenant : tenants) {
    // A few blocks take a part of each of their SMs that is far larger than their part of the GPU.
    const double room = std::max(large, 1 - std::max(0.25, 2 * tenant.others));
    if (tenant.others > 0 && tenant.footprint > room && tenant.footprint + tenant.others > 1)
      found[tenant.task].most_blocks = static_cast<std::uint32_t>(std::max(1.0, room * tenant.resident));
  }
  return found;
}

}  // namespace dispatchprobe::twin

#pragma once

#include <optional>
#include <vector>

#include "analysis/graph/graph.hpp"
#include "analysis/occupancy.hpp"

namespace dispatchprobe::analysis {

// The window's launches of one kernel with one shape.
struct KernelGroup {
  NameId name = no_name;
  const KernelShape* shape = nullptr;  // null where the recording lacks it
  KernelOrigin origin = KernelOrigin::own;
  std::optional<Residency> residency;
  Index first_task = 0;
  std::uint64_t count = 0;
  Nanos total_ns = 0;
  CounterValues counters;  // these two are unknown until lay_on_kernels
  std::optional<Bottleneck> bottleneck;
};

// Of the window's device, the most time first. A graph traced as a whole is no kernel.
std::vector<KernelGroup> group_kernels(const Graph& graph);

}  // namespace dispatchprobe::analysis

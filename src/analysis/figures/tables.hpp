#pragma once

#include <span>
#include <vector>

#include "analysis/graph/graph.hpp"
#include "analysis/kernel_groups.hpp"

// The "top" tables of a window, each with the most time first.
namespace dispatchprobe::analysis {

inline constexpr std::size_t table_rows = 10;

// By short name. A row's occupancy, local memory and counters are those of the shape with the most time.
std::vector<TopEntry> top_kernels(const Trace& trace, std::span<const KernelGroup> groups,
                                  std::size_t rows = table_rows);

// By direction and kind of host memory.
std::vector<TopEntry> top_copies(const Graph& graph);

// Host time in annotations and outermost operators. Names that differ only in their numbers share a row.
std::vector<TopEntry> top_ranges(const Graph& graph);

// Short kernels that keep following each other in a stream.
std::vector<TopEntry> fusion_candidates(const Graph& graph);

}  // namespace dispatchprobe::analysis

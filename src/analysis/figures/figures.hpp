#pragma once

#include "analysis/graph/graph.hpp"
#include "model/report.hpp"

namespace dispatchprobe::analysis {

// When the scope had anything running, within the window.
Coverage busy_time(const Graph& graph);

// Long delays that the recording cannot account for. The GPU may have been running work that left no record, so they
// never count as idle time.
Coverage unexplained_time(const Graph& graph);

GapFigures gap_figures(const Coverage& busy, const Coverage& unexplained);

OverlapFigures overlap_figures(const Graph& graph);

// It was ready, and waited for something that the program did not ask it to wait for.
bool was_blocked(const Graph& graph, const Task& task);

Timeline timeline_of(const Graph& graph);

}  // namespace dispatchprobe::analysis

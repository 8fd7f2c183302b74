#pragma once

#include "analysis/graph/graph.hpp"
#include "model/report.hpp"

namespace dispatchprobe::analysis {

// When the scope had anything running, within the window.
Coverage busy_time(const Graph& graph);

// Gaps that the recording cannot account for are left out: the GPU may have been running work that left no record.
GapFigures gap_figures(const Graph& graph, const Coverage& busy);

OverlapFigures overlap_figures(const Graph& graph);

Timeline timeline_of(const Graph& graph);

}  // namespace dispatchprobe::analysis

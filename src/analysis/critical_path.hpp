#pragma once

#include <functional>
#include <vector>

#include "analysis/graph/graph.hpp"

namespace dispatchprobe::analysis {

struct PathSegment {
  Span span;
  Cause cause = Cause::unexplained;
  Index task = no_index;  // the task that ran or was delayed, or else
  Index step = no_index;  // the step whose call or gap it is; neither where the path breaks off
};

// Visits the path from the window's end back to its start. The segments tile the window, whatever the graph holds.
void walk_critical_path(const Graph& graph, const std::function<void(const PathSegment&)>& visit);

// The same for a span that ends in the given task or, failing that, step.
void walk_path_from(const Graph& graph, const PathSegment& end, const std::function<void(const PathSegment&)>& visit);

// The causes that took any time, the largest first.
std::vector<LedgerEntry> ledger_of(const Graph& graph);

}  // namespace dispatchprobe::analysis

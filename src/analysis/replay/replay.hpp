#pragma once

#include <optional>
#include <vector>

#include "analysis/graph/graph.hpp"
#include "catalog/fixes.hpp"

namespace dispatchprobe::analysis {

// Runs the graph's constraints forward with these fixes, and gives the window's working time. Every start and every
// wait is worked out anew. Nothing where the constraints go in a circle, as only contradictory times can make them.
std::optional<Nanos> replay(const Graph& graph, Fixes fixes);

// The same replay, giving when each task ends, since the window's start. Empty where replay gives nothing.
std::vector<Nanos> replayed_ends(const Graph& graph, Fixes fixes);

}  // namespace dispatchprobe::analysis

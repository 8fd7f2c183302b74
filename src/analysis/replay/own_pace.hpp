#pragma once

#include <optional>

#include "analysis/graph/graph.hpp"

namespace dispatchprobe::analysis {

// How much shorter a step was while `trace` had GPU records switched off. Nothing where there was no such stretch, or
// it held other work than the window does.
std::optional<Nanos> recording_cost_per_step(const Graph& graph);

}  // namespace dispatchprobe::analysis

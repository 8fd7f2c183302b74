#pragma once

#include <string>
#include <vector>

#include "analysis/graph/graph.hpp"

namespace dispatchprobe::analysis {

// Why one step was slow: where its critical path spent most beyond the usual step's.
struct Delay : SlowIteration {
  Cause cause = Cause::unexplained;
  Index task = no_index;  // that it waited behind, or of the kind that it ran most beyond the usual
  Index step = no_index;  // the call that held it, or that ended its longest gap, if the host is the cause
  bool behind = false;    // the task is other work, not the step's own
  bool unusual = false;   // the task is its own, and the usual step has none like it
};

// One for each slow step, in order. It also sets Graph::extra_work.
std::vector<Delay> explain_slow_steps(Graph& graph);

// Nothing where the window has no steps.
std::optional<StepFigures> step_figures(const Graph& graph, std::span<const Delay> delays);

}  // namespace dispatchprobe::analysis

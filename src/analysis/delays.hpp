#pragma once

#include <string>
#include <vector>

#include "analysis/graph/graph.hpp"

namespace dispatchprobe::analysis {

// Something that the program itself does in a slow step, and that has a cure of its own.
enum class Culprit : std::uint8_t {
  none,
  device_wait,  // it waited for the whole device, and so for a stream that the usual step does not use
  graph_building,
};

// Why one step was slow: where its critical path spent most beyond the usual step's.
struct Delay : SlowIteration {
  Cause cause = Cause::unexplained;
  Index task = no_index;            // that it waited behind, or of the kind that it ran most beyond the usual
  Index step = no_index;            // the call that held it, or that ended its longest gap, if the host is the cause
  bool behind = false;              // the task is other work, not the step's own
  bool unusual = false;             // the task is its own, and the usual step has none like it
  Culprit culprit = Culprit::none;  // if there is one, `step` is its call
};

// One for each slow step, in order. It also sets Graph::extra_work.
std::vector<Delay> explain_slow_steps(Graph& graph);

// Nothing where the window has no steps.
std::optional<StepFigures> step_figures(const Graph& graph, std::span<const Delay> delays);

}  // namespace dispatchprobe::analysis

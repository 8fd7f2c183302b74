#pragma once

#include <vector>

#include "analysis/graph/graph.hpp"
#include "twin/twin.hpp"

namespace dispatchprobe::twin {

// The host's steps for some iterations, with all the work that they issue.
struct Excerpt {
  Index first_step = 0;
  Index end_step = 0;
  std::int64_t iterations = 1;
  Nanos length = 0;        // on the GPU's timeline
  Nanos run_out = 0;       // host time after its last step, where no gap before its first step stands for that
  std::size_t unlike = 0;  // iterations of the window that issue another number of operations
  Nanos longest_unlike = 0;

  bool holds(Index step) const { return step >= first_step && step < end_step; }
};

// The host may run far ahead of the GPU. This takes the window back to the call that issued its first work.
analysis::SteadyPart with_its_calls(const Trace& trace, analysis::SteadyPart window);

// Of the iterations with the commonest number of operations, the one of median length. Where the work does not repeat,
// all that was issued for `window`, the span before it was taken back.
Excerpt choose_excerpt(const analysis::Graph& graph, analysis::Span window, Extent extent);

// The tasks that a step issued to the window's device.
std::vector<Index> tasks_of(const analysis::Graph& graph, Index step);

}  // namespace dispatchprobe::twin

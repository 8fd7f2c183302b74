#include <fmt/core.h>

#include <algorithm>

#include "analysis/picture/stages.hpp"

namespace dispatchprobe::analysis {

std::vector<Nanos> iteration_bounds(const Graph& graph) {
  const SteadyPart& window = graph.window;
  return window.iterations() > 0 ? window.boundaries : std::vector{window.span.start, window.span.end};
}

void draw_iterations(const Graph& graph, const std::vector<Nanos>& bounds, const char* how, bool after,
                     Canvas& canvas) {
  // A bar runs until the next step begins, which in a paced program is not its latency.
  const char* noun = graph.window.of_passes          ? "pass"
                     : graph.window.paced()          ? "step to step"
                     : graph.window.iterations() > 0 ? "step"
                                                     : "window";
  const Index lane = canvas.add_lane(Picture::LaneKind::iterations, fmt::format("{}, {}", noun, how), after);
  const std::vector<Nanos> recorded = iteration_bounds(graph);
  for (std::size_t index = 0; index + 1 < bounds.size(); ++index) {
    const Nanos length = bounds[index + 1] - bounds[index];
    // A bar stops where the next begins, so it is the name that gives its length.
    canvas.draw(lane, {recorded[index], std::min(recorded[index] + length, recorded[index + 1])},
                Picture::Ink::iteration, canvas.intern(format_duration(length)));
  }
}

void draw_untraced(const Graph& graph, const Trial& trial, bool after, Canvas& canvas) {
  std::vector<Nanos> bounds{0};
  while (bounds.size() <= graph.window.iterations()) bounds.push_back(bounds.back() + trial.pass_ns);
  draw_iterations(graph, bounds, "untraced", after, canvas);
}

}  // namespace dispatchprobe::analysis

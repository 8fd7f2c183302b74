#include "analysis/rules/phrases.hpp"

namespace dispatchprobe::analysis {

std::optional<Diagnosis> detect_driver_batching(const Subject& subject) {
  const Graph& graph = subject.graph;
  const Tally holds = tally_holds(graph, Cause::driver);
  // A slow host can hide the gain, but work that starts this late still misleads whoever times it.
  const double held = subject.share(holds.total_ns);
  if (held < least_gain || (held < problem_gain && !subject.gains(Fix::flush))) return std::nullopt;

  const Task& task = graph.tasks[holds.worst];
  Diagnosis found{.headline = "The driver holds launches back and releases them in bursts.",
                  .evidence = evidence_of_hold(graph, holds),
                  .strategy = StrategyId::flush};
  found.summary = fmt::format(
      "{}, launched work sat in the driver with nothing ahead of it, {}; {} waited {}. That the driver held it is "
      "inferred from timing.",
      capitalized(how_often(graph, holds)), each_time(holds), in_its_stream(graph, task),
      format_duration(holds.worst_ns));
  found.evidence.emplace_back("inferred", true);
  if (task.held_in_sync) {
    found.summary += " The host was already in a synchronize, which sends the batch, so a flush would not help.";
    found.strategy = std::nullopt;
    found.advice = "wait less often, so that more work goes in each batch, or try the TCC driver model or Linux.";
    found.weight = held;
  }
  return found;
}

}  // namespace dispatchprobe::analysis

#include <algorithm>

#include "analysis/rules/phrases.hpp"

namespace dispatchprobe::analysis {
namespace {

// Another process of the same recording that ran on the device during the span.
const Process* rival_during(const Graph& graph, Span span) {
  const Trace& trace = graph.trace;
  const auto rival = std::ranges::find_if(trace.operations, [&](const Operation& operation) {
    const Stream& stream = trace.streams[operation.stream];
    return stream.device == graph.window.scope.device && stream.process != graph.window.scope.process &&
           span_of(operation).meets(span);
  });
  return rival == trace.operations.end() ? nullptr : &trace.processes[trace.streams[rival->stream].process];
}

}  // namespace

std::optional<Diagnosis> detect_gpu_shared(const Subject& subject) {
  const Graph& graph = subject.graph;
  const Tally holds = tally_holds(graph, Cause::shared);
  const double held = subject.share(holds.total_ns);
  if (held < least_gain || (held < problem_gain && !subject.gains(Fix::own_gpu))) return std::nullopt;

  const Task& task = graph.tasks[holds.worst];
  Diagnosis found{.headline = "Something else is taking turns on this GPU.",
                  .evidence = evidence_of_hold(graph, holds),
                  .strategy = StrategyId::mps};
  found.summary = fmt::format("{}, work was ready and this process had nothing running, yet it waited {}.",
                              capitalized(how_often(graph, holds)), each_time(holds));
  if (const Process* rival = rival_during(graph, {task.start - task.held_ns, task.start})) {
    found.summary += fmt::format(" Process {} was running on the GPU then.", rival->id);
    found.evidence.emplace_back("other_process", rival->id);
  } else {
    found.summary += " That is how another process's time slices look; the recording cannot show which process.";
  }
  return found;
}

}  // namespace dispatchprobe::analysis

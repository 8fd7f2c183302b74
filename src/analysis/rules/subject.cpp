#include "analysis/rules/subject.hpp"

#include <algorithm>

namespace dispatchprobe::analysis {

Nanos Subject::booked(Cause cause) const {
  const auto entry = std::ranges::find(window.ledger, cause, &LedgerEntry::cause);
  return entry == window.ledger.end() ? 0 : entry->ns;
}

Nanos idle_between_read_backs(const Subject& subject) {
  Nanos idle = 0;
  for (const Step& step : subject.graph.steps) {
    if (!step.chopped) continue;
    const Span span{step.stalled ? step.start : gap_of(step).start, step.end};
    idle += std::max<Nanos>(0, subject.idle_within(span) - step.tracer_in_call);
  }
  return idle;
}

Loads tally_loads(const Graph& graph) {
  constexpr std::size_t fewest_steps = 3;
  Loads loads;
  for (Index index = 0; index < graph.steps.size(); ++index) {
    const Step& step = graph.steps[index];
    const Nanos time = step.loading + (step.compiles ? step.gap : 0);
    if (time == 0) continue;
    loads.times.add(index, time, graph.iteration_of(step));
    loads.calls.push_back(step.call);
  }
  loads.recur = loads.times.iterations >= fewest_steps;
  return loads;
}

Tally tally_holds(const Graph& graph, Cause cause) {
  Tally tally;
  for (Index index = 0; index < graph.tasks.size(); ++index) {
    const Task& task = graph.tasks[index];
    if (task.held_ns > 0 && task.held_by == cause) tally.add(index, task.held_ns, graph.iteration_of(task));
  }
  return tally;
}

Tally tally_gates(const Graph& graph, Link link) {
  Tally tally;
  for (Index index = 0; index < graph.tasks.size(); ++index) {
    const Task& task = graph.tasks[index];
    if (task.gate != no_index && graph.edges[task.gate].link == link)
      tally.add(index, task.start - graph.ready(index), graph.iteration_of(task));
  }
  return tally;
}

}  // namespace dispatchprobe::analysis

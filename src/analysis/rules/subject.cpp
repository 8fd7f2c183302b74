#include "analysis/rules/subject.hpp"

#include <algorithm>

namespace dispatchprobe::analysis {

Nanos Subject::booked(Cause cause) const {
  const auto entry = std::ranges::find(window.ledger, cause, &LedgerEntry::cause);
  return entry == window.ledger.end() ? 0 : entry->ns;
}

Tally tally_holds(const Graph& graph, Cause cause) {
  Tally tally;
  for (Index index = 0; index < graph.tasks.size(); ++index) {
    const Task& task = graph.tasks[index];
    if (task.held_ns > 0 && task.held_by == cause) tally.add(index, task.held_ns);
  }
  return tally;
}

Tally tally_gates(const Graph& graph, Link link) {
  Tally tally;
  for (Index index = 0; index < graph.tasks.size(); ++index) {
    const Task& task = graph.tasks[index];
    if (task.gate != no_index && graph.edges[task.gate].link == link) tally.add(index, task.start - graph.ready(index));
  }
  return tally;
}

}  // namespace dispatchprobe::analysis

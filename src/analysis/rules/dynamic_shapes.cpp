#include <algorithm>

#include "analysis/rules/phrases.hpp"

namespace dispatchprobe::analysis {

std::optional<Diagnosis> detect_dynamic_shapes(const Subject& subject) {
  constexpr Index beside = 3;             // operations between a selection's kernels and the read-back of its count
  constexpr std::uint64_t long_run = 64;  // launches between two such waits, which a graph could hold all the same
  const Graph& graph = subject.graph;
  std::vector<std::optional<bool>> selects(graph.trace.names.size());
  Tally reads;
  std::vector<Index> calls;
  const Task* example = nullptr;
  const std::vector<Index> read_backs = find_read_backs(graph);
  for (const Index index : read_backs) {
    const Step& wait = graph.steps[index];
    const Index first = wait.first_task - std::min(wait.first_task, beside);
    for (Index task = first; task < std::min<std::size_t>(graph.tasks.size(), wait.first_task + beside); ++task) {
      const NameId name = graph.operation(graph.tasks[task]).name;
      if (!selects[name]) selects[name] = selects_items(graph.trace.names[name]);
      if (selects[name] == false) continue;
      reads.add(index, span_of(wait).length(), graph.iteration_of(wait));
      calls.push_back(wait.call);
      example = &graph.tasks[task];
      break;
    }
  }
  if (example == nullptr || reads.count < std::max<std::size_t>(2, graph.window.iterations()) ||
      2 * reads.count < read_backs.size())
    return std::nullopt;
  const bool chops_up = graph.tasks.size() < long_run * reads.count;
  const double cost = std::max(subject.predictor.gain(chops_up ? as_graph | Fix::defer_sync : Fix::defer_sync),
                               subject.share(idle_between_read_backs(subject)));
  if (cost < least_gain) return std::nullopt;

  const Step& worst = graph.steps[reads.worst];
  Diagnosis found{.headline = "The host must read a size back from the GPU before it can launch the next kernel.",
                  .evidence = evidence_of(reads, span_of(worst)),
                  .strategy = StrategyId::fixed_shapes,
                  .cost = cost,
                  .rules_out = chops_up ? Fix::defer_sync | Fix::one_launch : Fix::defer_sync,
                  .calls = std::move(calls)};
  found.summary = fmt::format(
      "Items are selected by their values {}, as by {}, and the host waits for their number{}. So it cannot run ahead, "
      "and a graph cannot capture the work.",
      how_often(graph, reads), name_of_task(graph, *example), place_of(graph, worst, span_of(worst), found.evidence));
  return found;
}

}  // namespace dispatchprobe::analysis

#include <algorithm>
#include <map>
#include <set>

#include "analysis/attribution/sites.hpp"
#include "analysis/rules/phrases.hpp"

namespace dispatchprobe::analysis {

namespace {

// The first kernels that the same call of the program launched after the wait.
std::vector<const Operation*> next_kernels_of_call(const Graph& graph, Index wait) {
  constexpr Index reach = 4;  // operations
  const Trace& trace = graph.trace;
  const Frame* frame = frame_of_call(trace, graph.steps[wait].call);
  if (frame == nullptr || frame->callee == no_name) return {};
  const Index first = graph.steps[wait].first_task;
  std::vector<const Operation*> found;
  for (Index index = first; index < std::min<std::size_t>(graph.tasks.size(), first + reach); ++index) {
    const Operation& operation = graph.operation(graph.tasks[index]);
    const Frame* its = frame_of_call(trace, operation.call);
    if (its == nullptr || its->line != frame->line || its->callee != frame->callee) break;
    if (operation.kind == OperationKind::kernel && operation.shape != no_index) found.push_back(&operation);
  }
  return found;
}

// Whatever its name, a kernel whose grid changes with what the same call has just read back was sized by it. Grids that
// are the same in every step only differ from layer to layer.
std::set<NameId> kernels_sized_by_reads(const Graph& graph, std::span<const Index> read_backs) {
  constexpr std::size_t many_shapes = 4;
  std::map<NameId, std::map<std::size_t, std::set<Index>>> shapes_by_step;
  for (const Index wait : read_backs) {
    const std::size_t step = graph.window.iterations() > 1 ? graph.iteration_of(graph.steps[wait]) : wait;
    for (const Operation* kernel : next_kernels_of_call(graph, wait))
      shapes_by_step[kernel->name][step].insert(kernel->shape);
  }
  std::set<NameId> sized;
  for (const auto& [name, steps] : shapes_by_step) {
    std::set<std::set<Index>> distinct;
    std::set<Index> shapes;
    for (const auto& step : steps) {
      distinct.insert(step.second);
      shapes.insert(step.second.begin(), step.second.end());
    }
    if (shapes.size() >= many_shapes && distinct.size() >= std::clamp<std::size_t>(steps.size(), 2, many_shapes))
      sized.insert(name);
  }
  return sized;
}

}  // namespace

std::optional<Diagnosis> detect_dynamic_shapes(const Subject& subject) {
  constexpr Index beside = 3;             // operations between a selection's kernels and the read-back of its count
  constexpr std::uint64_t long_run = 64;  // launches between two such waits, which a graph could hold all the same
  const Graph& graph = subject.graph;
  std::vector<std::optional<bool>> selects(graph.trace.names.size());
  Tally reads;
  std::vector<Index> calls;
  const Task* example = nullptr;
  const std::vector<Index> read_backs = find_read_backs(graph);
  for (const NameId name : kernels_sized_by_reads(graph, read_backs)) selects[name] = true;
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
      "Items are selected by their values {}, as by {}, and the host waits for their number in {}{}. So it cannot run "
      "ahead, and a graph cannot capture the work.",
      how_often(graph, reads), name_of_task(graph, *example), name_of_call(graph, worst),
      place_of(graph, worst, span_of(worst), found.evidence));
  return found;
}

}  // namespace dispatchprobe::analysis

#include "analysis/rules/slow_step_cures.hpp"

#include "analysis/attribution/sites.hpp"
#include "analysis/occupancy.hpp"
#include "analysis/rules/phrases.hpp"

namespace dispatchprobe::analysis {
namespace {

// Priority acts only when a block ends, so it needs a kernel with more blocks than fit at once.
bool runs_in_waves(const Subject& subject, const Task& task) {
  const Index shape = subject.graph.operation(task).shape;
  if (shape == no_index || subject.gpu == nullptr) return true;
  const std::optional<Residency> residency = residency_of(subject.trace.shapes[shape], *subject.gpu);
  return !residency || blocks_of(subject.trace.shapes[shape]) >
                           2.0 * residency->blocks * sms_for(subject.trace.shapes[shape], *subject.gpu);
}

}  // namespace

void choose_cure(const Subject& subject, const Delay& delay, Diagnosis& found) {
  const Graph& graph = subject.graph;
  if (delay.culprit == Culprit::graph_building) {
    found.strategy = StrategyId::graph_update;
    found.advice =
        "build each graph once, at start-up, and keep it: one for each shape, with inputs padded to a few shapes.";
    return;
  }
  if (delay.culprit == Culprit::device_wait) {
    found.strategy = StrategyId::events;
    found.advice = "wait for the step's own stream, or for an event recorded in it, and not for the whole device.";
    return;
  }
  if (delay.behind) {
    const Task& task = graph.tasks[delay.task];
    found.strategy = task.busy_as == Cause::copy ? StrategyId::chunk : StrategyId::priority;
    if (task.busy_as == Cause::kernel && !runs_in_waves(subject, task))
      found.obstacles.emplace_back("That kernel's blocks are few and long: first cut it into many short ones.");
    return;
  }
  switch (delay.cause) {
    case Cause::host:
    case Cause::copy:
    case Cause::sync: found.strategy = StrategyId::offload; break;
    case Cause::callback: found.strategy = StrategyId::events; break;
    case Cause::alloc: found.strategy = StrategyId::pool; break;
    case Cause::loading: found.strategy = StrategyId::warm_up; break;
    case Cause::shared: found.strategy = StrategyId::mps; break;
    default: break;
  }
  if (delay.cause == Cause::host && delay.step != no_index) {
    found.advice = advice_for_unmovable_work(graph, graph.steps[delay.step]);
    const Step& step = graph.steps[delay.step];
    const std::optional<Site> site = python_site_during(graph.trace, step.thread, gap_of(step));
    const bool in_loader = site && site->callee.find("DataLoader") != std::string::npos;
    if (found.advice.empty() && (in_loader || sleeps_for_others(graph, step))) {
      found.strategy = StrategyId::prefetch;
      found.advice = fmt::format(
          "those steps wait for another thread or process: start its work earlier, and keep more of it under way{}.",
          in_loader ? ". Set persistent_workers=True and raise prefetch_factor" : "");
    }
  }
  if (delay.cause != Cause::kernel || !delay.unusual || !graph.window.paced()) return;
  found.strategy = StrategyId::offload;
  found.advice = "run that kernel in a low-priority stream that no step waits for, or spread it over many steps.";
}

}  // namespace dispatchprobe::analysis

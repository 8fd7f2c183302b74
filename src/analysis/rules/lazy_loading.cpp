#include "analysis/rules/phrases.hpp"

namespace dispatchprobe::analysis {

std::optional<Diagnosis> detect_lazy_loading(const Subject& subject) {
  const Graph& graph = subject.graph;
  auto [loads, calls, recur] = tally_loads(graph);
  if (recur || subject.share(loads.total_ns) < least_gain || !subject.gains(Fix::warm_up)) return std::nullopt;

  const Step& worst = graph.steps[loads.worst];
  const std::string what = worst.issues ? "The first launch of " + name_of_task(graph, graph.tasks[worst.first_task])
                                        : name_of_call(graph, worst);
  Diagnosis found{.headline = "Code is still being loaded while the work is under way.",
                  .evidence = evidence_of(loads, span_of(worst)),
                  .strategy = StrategyId::warm_up,
                  .calls = std::move(calls)};
  found.summary = fmt::format("{}{} spent {} loading code.", what,
                              place_of(graph, worst, span_of(worst), found.evidence), format_duration(loads.worst_ns));
  if (loads.count > 1)
    found.summary += fmt::format(" Loading held up {}, for {} in all.", counted(loads.count, "call"),
                                 format_duration(loads.total_ns));
  const bool waited_for_gpu = subject.busy.within(span_of(worst)) * 2 > span_of(worst).length();
  if (waited_for_gpu) found.summary += " Loading waits for running kernels, and other threads' calls wait for it.";
  // In a first iteration it is start-up, which a longer run pays only once.
  found.provable = waited_for_gpu || graph.window.chosen_by_user || graph.window.iteration_at(worst.start) > 0;
  if (graph.window.paced() && graph.window.iteration_at(worst.start) > 0) {
    found.traits.in_few_steps = true;
    found.provable = false;  // it does not come again
    found.advice = "run each path once at start-up, the rare ones too, as with a made-up input.";
    found.headline = fmt::format("One {} had to wait for code to load, and took {}.", noun_of(graph),
                                 format_duration(graph.window.steps[graph.iteration_of(worst)].span.length()));
  }
  if (setting_of(subject.trace, "CUDA_MODULE_LOADING") == "EAGER")
    found.advice =
        "run each kernel once before the timed work. CUDA_MODULE_LOADING=EAGER is set, and does not cover this code.";
  return found;
}

}  // namespace dispatchprobe::analysis

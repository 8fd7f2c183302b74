#include "analysis/rules/phrases.hpp"

namespace dispatchprobe::analysis {

// Loading that goes on step after step is no start-up: a compiler keeps making new code.
std::optional<Diagnosis> detect_recompilation(const Subject& subject) {
  const Graph& graph = subject.graph;
  Loads loads = tally_loads(graph);
  if (!loads.recur || !subject.gains(Fix::warm_up)) return std::nullopt;

  const Step& worst = graph.steps[loads.times.worst];
  const Span span{worst.compiles ? gap_of(worst).start : worst.start, worst.end};
  Diagnosis found{.headline = "Code keeps being compiled or loaded after start-up.",
                  .evidence = evidence_of(loads.times, span),
                  .strategy = StrategyId::fixed_shapes,
                  .cost = subject.predictor.gain(Fix::warm_up),
                  .harms_latency = graph.window.paced(),
                  .calls = std::move(loads.calls)};
  found.summary =
      fmt::format("New code is compiled or loaded {}, for {}. The longest took {}, up to the end of {}{}.",
                  how_often(graph, loads.times), altogether(graph, loads.times), format_duration(loads.times.worst_ns),
                  name_of_call(graph, worst), place_of(graph, worst, span, found.evidence));
  const SteadyPart& window = graph.window;
  if (2 * loads.times.iterations < window.iterations()) {
    const std::string steps = plural_of(noun_of(graph));
    found.traits.in_few_steps = true;
    found.headline = fmt::format("Most {} take {}, but {} of {} stop to compile or load code, for {} in all.", steps,
                                 format_duration(window.steps[window.typical_step()].span.length()),
                                 format_count(loads.times.iterations), format_count(window.iterations()),
                                 format_duration(loads.times.total_ns));
  }
  const catalog::Dialect& dialect = subject.program.dialect;
  if (dialect.framework == "cupy") {
    found.advice =
        "pass changing values as arguments, not in the source, and pad to a few sizes: each has FFT plans of its own.";
  } else if (subject.is_pytorch() && !dialect.compiled && !dialect.triton) {
    found.advice =
        "pad inputs to a few sizes, and run each once at start-up. If torch.backends.cudnn.benchmark is on, each new "
        "shape is tuned anew: turn it off.";
  }
  if (dialect.framework.empty()) {
    found.strategy = StrategyId::warm_up;
    found.advice = "compile and load each kernel once, before the loop, and pass what changes as its arguments.";
  } else {
    found.rules_out = Fix::warm_up;  // no warm-up has seen the shapes that are yet to come
  }
  return found;
}

}  // namespace dispatchprobe::analysis

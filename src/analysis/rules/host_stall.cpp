#include <algorithm>

#include "analysis/rules/known_stalls.hpp"
#include "analysis/rules/phrases.hpp"
#include "analysis/window/sleeps.hpp"

namespace dispatchprobe::analysis {
namespace {

// A gap that ends in a step's first call, outside the range that marks it, could be a wait for input.
bool is_between_steps(const Graph& graph, const Step& step) {
  const std::vector<Iteration>& steps = graph.window.steps;
  const auto next = std::ranges::lower_bound(steps, gap_of(step).start + step.gap / 2, {},
                                             [](const Iteration& each) { return each.calls.start; });
  if (next == steps.end() || next->calls.start > step.start) return false;
  return !graph.window.marked || next == steps.begin() || std::prev(next)->span.end < step.start - step.gap / 2;
}

// Whether anything shows that the program was working in those gaps.
bool knows_it_was_busy(const Subject& subject, Span example) {
  constexpr double busy = 0.8;  // cores
  const Trace& trace = subject.trace;
  if (subject.graph.window.trains || trace.provenance.synthetic) return true;
  if (trace.provenance.knows_sleeps) {
    return std::ranges::none_of(trace.sleeps, [&](const Sleep& sleep) {
      return 2 * span_of(sleep).within(example).length() > example.length() &&
             work_for_sleeper(trace, sleep) < busy_producer;
    });
  }
  return cores_used(trace, subject.graph.window.scope, subject.graph.window.span) >= busy;
}

void give_both_readings(const Trace& trace, Diagnosis& found) {
  found.provable = false;
  if (trace.provenance.knows_sleeps) {
    found.headline = "The GPU idles between steps, while the host waits for their input.";
    found.summary +=
        " The host was asleep. That is a fault if it could have fetched the input sooner, as from a disk or a store, "
        "and none if the input comes at its own pace.";
    return;
  }
  found.headline = "The GPU idles between steps. Either the host is preparing the next, or it is waiting for input.";
  found.summary +=
      " If it was waiting for a frame or a request, that is no fault. This recording cannot tell: 'dispatchprobe "
      "trace' can on Linux, and so can a range around the host's work.";
}

// A range around each step says that the time between them is no part of the work.
std::optional<Diagnosis> doubt_the_pace(const Subject& subject) {
  const SteadyPart& window = subject.graph.window;
  if (window.marked || !sleeps_without_a_clock(window)) return std::nullopt;
  Tally sleeps;
  for (Index index = 0; index < window.pauses.size(); ++index) {
    if (window.pauses[index].thread == window.steps.front().thread)
      sleeps.add(index, window.pauses[index].span.length());
  }
  // Fetching ahead hides the shorter of the two behind the longer.
  const Nanos hidden = std::min(subject.booked(Cause::waiting), window.span.length() - subject.booked(Cause::waiting));
  return Diagnosis{
      .headline = "That wait is a fault if the input could be fetched sooner.",
      .summary = fmt::format("The host sleeps for about {} after each step, and the steps keep to no clock. That is a "
                             "fault if it waits for a disk, a store or another thread. If the pause is meant, say so "
                             "with a range around the rest of each step.",
                             format_duration(sleeps.mean_ns())),
      .evidence = evidence_of(sleeps, window.pauses[sleeps.worst].span),
      .strategy = StrategyId::prefetch,
      .provable = false,
      .cost = share_of(hidden, window.span.length()),
      .known_gain = 0};
}

}  // namespace

std::optional<Diagnosis> detect_host_stall(const Subject& subject) {
  const Graph& graph = subject.graph;
  Tally stalls;
  Nanos between_steps = 0;
  std::vector<Index> stalled;
  std::vector<Index> calls;
  for (Index index = 0; index < graph.steps.size(); ++index) {
    const Step& step = graph.steps[index];
    if (!step.stalled) continue;
    const Nanos idle = subject.idle_within(gap_of(step));
    if (idle < graph.dispatch_gap / 2) continue;
    stalls.add(index, idle, graph.iteration_of(step));
    stalled.push_back(index);
    between_steps += is_between_steps(graph, step) ? idle : 0;
    if (step.call != no_index) calls.push_back(step.call);
  }
  if (subject.share(stalls.total_ns) < least_gain || !subject.gains(Fix::prefetch)) return doubt_the_pace(subject);

  const Step& worst = graph.steps[stalls.worst];
  const Span gap = gap_of(worst);
  Diagnosis found{.headline = "The GPU has nothing to do while the host is busy with other work.",
                  .evidence = evidence_of(stalls, gap),
                  .strategy = StrategyId::prefetch,
                  .idle_ns = stalls.total_ns,
                  .calls = std::move(calls),
                  .between_calls = true};
  found.summary =
      fmt::format("{}, the host issues nothing for so long that the GPU idles for {}. The {} was {}{}.",
                  capitalized(how_often(graph, stalls)), each_time(stalls), stalls.count > 1 ? "longest gap" : "gap",
                  format_duration(gap.length()), place_of(graph, worst, gap, found.evidence));
  // A single pause may be a checkpoint, or the change from one phase to the next.
  found.provable = stalls.count > 1 || graph.window.iterations() == 1;
  found.advice = advice_for_unmovable_work(graph, worst);
  if (collects_garbage(graph, worst)) {  // that work goes, and no threads share it
    found.strategy = StrategyId::offload;
    found.cost = subject.predictor.within_bounds(subject.share(stalls.total_ns));
    found.known_gain = found.cost;
  }
  if (!found.advice.empty() || explain_known_stall(subject, stalled, found)) return found;
  if (graph.window.paced()) {
    found.advice = fmt::format(
        "take that work out of the {}: make it faster, move it to the GPU, or do it on another thread beforehand or "
        "afterwards.",
        noun_of(graph));
  } else if ((2 * between_steps > stalls.total_ns || subject.trace.provenance.knows_sleeps) &&
             innermost_range(graph, worst, gap).empty() && !knows_it_was_busy(subject, gap)) {
    give_both_readings(subject.trace, found);
  } else if (subject.predictor.gain(Fix::prefetch, Fix::defer_sync) < subject.predictor.gain(Fix::prefetch) / 4) {
    // Host work that only a wait exposes is sync-stall's, and this finding then just says where the time goes.
    found.provable = false;
    found.summary += " But for the wait before it, the GPU's work would hide it.";
  } else if (const int threads = subject.predictor.producers(); threads > 1) {
    found.obstacles.push_back(
        fmt::format("That work is most of the time, so the gain takes {} threads that share it.", threads));
  }
  return found;
}

}  // namespace dispatchprobe::analysis

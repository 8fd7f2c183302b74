#include <algorithm>
#include <map>

#include "analysis/rules/phrases.hpp"
#include "analysis/rules/slow_step_cures.hpp"

namespace dispatchprobe::analysis {
namespace {

constexpr std::size_t kinds_to_name = 3;
constexpr Index fewest_bursts = 3;                    // one or two may be anything
constexpr double least_for_p99 = 0.005;               // of the steps, so that a long run's p99 is at risk
constexpr Nanos beyond_scheduling = 5 * millisecond;  // a busy host takes a thread off its core for about this long

// Slow steps that waited for the same thing.
struct Kind {
  std::vector<SlowIteration> steps;
  Delay worst;
  Nanos excess = 0;
};

bool is_operation(const Graph& graph, const Delay& delay) {
  return delay.task != no_index && delay.cause == graph.tasks[delay.task].busy_as;
}

std::vector<Kind> kinds_of(const Subject& subject) {
  constexpr Nanos far_less = 10;  // a hiccup of the host is not of a kind with a pause this many times as long
  std::map<Cause, Nanos> longest;
  for (const Delay& delay : subject.delays) longest[delay.cause] = std::max(longest[delay.cause], delay.excess);
  std::map<std::tuple<Cause, Culprit, bool, NameId, bool>, Kind> by_cause;
  for (const Delay& delay : subject.delays) {
    if (delay.cause == Cause::tracer) continue;
    const Graph& graph = subject.graph;
    const NameId name = is_operation(graph, delay) ? graph.operation(graph.tasks[delay.task]).name : no_name;
    const bool hiccup = delay.cause == Cause::host && far_less * delay.excess < longest[delay.cause];
    Kind& kind = by_cause[{delay.cause, delay.culprit, delay.behind, name, hiccup}];
    kind.steps.push_back(delay);
    kind.excess += delay.excess;
    if (delay.excess > kind.worst.excess) kind.worst = delay;
  }
  std::vector<Kind> kinds;
  kinds.reserve(by_cause.size());
  for (auto& entry : by_cause) kinds.push_back(std::move(entry.second));
  // Steps that only waited can be spared that, whereas the long work has to run somewhere.
  std::ranges::stable_sort(kinds, std::greater(),
                           [](const Kind& kind) { return kind.excess * (kind.worst.behind ? 3 : 1); });
  return kinds;
}

std::string what_happened(const Graph& graph, const Delay& delay, Evidence& evidence) {
  if (delay.culprit != Culprit::none) {
    const Step& step = graph.steps[delay.step];
    const std::string call = name_of_call(graph, step) + place_of(graph, step, span_of(step), evidence);
    if (delay.culprit == Culprit::graph_building) return "built a graph, up to " + call;
    const Task& task = graph.tasks[delay.task];
    return fmt::format("waited for {} on stream {}, in {}", name_of_task(graph, task), graph.stream(task).id, call);
  }
  if (is_operation(graph, delay)) {
    const Task& task = graph.tasks[delay.task];
    const std::string name = name_of_task(graph, task);
    if (delay.behind) return fmt::format("waited behind {} on stream {}", name, graph.stream(task).id);
    return fmt::format("{} {}", delay.unusual ? "also ran" : "spent longer in", name);
  }
  if (delay.cause == Cause::callback) return "waited for a host function, or behind one";
  if (delay.cause == Cause::shared) return "waited while something else had the GPU";
  if (delay.cause == Cause::driver) return "waited for the driver to submit their work";
  if (delay.cause == Cause::unexplained || delay.step == no_index) return "waited for something that was not recorded";
  const Step& step = graph.steps[delay.step];
  const bool in_gap = delay.cause == Cause::host || step.call == no_index || step.compiles;
  const std::string place = place_of(graph, step, in_gap ? gap_of(step) : span_of(step), evidence);
  if (delay.cause == Cause::loading) return "compiled or loaded code" + place;
  if (!in_gap) return fmt::format("waited in {}{}", name_of_call(graph, step), place);
  const Index usual = graph.window.steps[graph.window.typical_step()].operations;
  const Index more = std::max(graph.window.steps[delay.index].operations, usual) - usual;
  if (more <= usual / 10 || delay.task == no_index) return "waited for other work of the host" + place;
  const Task& task = graph.tasks[delay.task];
  return fmt::format("waited while the host issued {} and worked between them{}",
                     counted(more, task.resource == Resource::download ? "more download" : "more operation"), place);
}

// "14 waited behind kernel 'x'", for the first few. The evidence is of the first.
std::vector<std::string> describe_kinds(const Graph& graph, std::span<const Kind> kinds, Evidence& evidence) {
  std::vector<std::pair<std::string, std::size_t>> counts;
  Evidence others;
  for (const Kind& kind : kinds.first(std::min(kinds.size(), kinds_to_name))) {
    const std::string what = what_happened(graph, kind.worst, counts.empty() ? evidence : others);
    const auto same = std::ranges::find(counts, what, [](const auto& entry) { return entry.first; });
    (same != counts.end() ? *same : counts.emplace_back(what, 0)).second += kind.steps.size();
  }
  std::vector<std::string> clauses;
  clauses.reserve(counts.size());
  for (const auto& [what, count] : counts) clauses.push_back(fmt::format("{} {}", format_count(count), what));
  return clauses;
}

// Whether the slow steps would be noticed one by one, as late frames or requests are, whatever they cost in all.
bool harms_latency(const SteadyPart& window, const Kind& kind, const Rhythm& rhythm) {
  const auto count = std::ssize(kind.steps);
  if (kind.worst.cause == Cause::loading || rhythm.bursts < fewest_bursts ||
      share_of(count, std::ssize(window.steps)) < least_for_p99)
    return false;
  if (kind.worst.behind || kind.worst.cause == Cause::callback ||
      (kind.worst.culprit != Culprit::none && window.paced()))
    return true;
  const Nanos excess = kind.excess / count;
  if (kind.worst.cause == Cause::kernel)
    return excess * std::ssize(window.steps) > window.span.length();  // a frame is missed
  return window.paced() && (excess >= beyond_scheduling || rhythm.steps > 0 || kind.worst.cause != Cause::host);
}

std::string ordinal(Index number) {
  const Index last = number / 10 % 10 == 1 ? 0 : number % 10;
  return fmt::format("{}{}", number, last == 1 ? "st" : last == 2 ? "nd" : last == 3 ? "rd" : "th");
}

Nanos median_length(const SteadyPart& window, const Kind& kind) {
  std::vector<Nanos> lengths;
  lengths.reserve(kind.steps.size());
  for (const SlowIteration& step : kind.steps) lengths.push_back(window.steps[step.index].span.length());
  return quantile(lengths, 0.5);
}

void describe(const Graph& graph, std::span<const Kind> kinds, const Rhythm& rhythm, const Tally& slow,
              Diagnosis& found) {
  const SteadyPart& window = graph.window;
  Nanos longest = 0;
  for (const Kind& kind : kinds) {
    for (const SlowIteration& step : kind.steps) longest = std::max(longest, window.steps[step.index].span.length());
  }
  const std::string noun = noun_of(graph);
  const bool regular = rhythm.steps > 0 && 2 * kinds.front().steps.size() > slow.count;
  const std::string others = regular ? fmt::format("every {} takes {}", ordinal(rhythm.steps),
                                                   format_duration(median_length(window, kinds.front())))
                                     : fmt::format("{} of {} {} {}", slow.count, format_count(window.steps.size()),
                                                   slow.count == 1 ? "takes" : "take up to", format_duration(longest));
  found.headline = fmt::format("Most {} take {}, but {}.", plural_of(noun),
                               format_duration(window.steps[window.typical_step()].span.length()), others);
  found.summary = fmt::format(
      "Of {}, {}. Together that took {} more than usual.", counted(window.steps.size(), noun, plural_of(noun)),
      joined(describe_kinds(graph, kinds, found.evidence), "; "), format_duration(slow.total_ns));
  if (!regular && rhythm.time > 0) found.summary += fmt::format(" It comes every {}.", format_duration(rhythm.time));
}

// The calls of every delay that is like this one.
std::vector<Index> calls_behind(const Subject& subject, const Delay& example) {
  const Graph& graph = subject.graph;
  std::vector<Index> calls;
  for (const Delay& delay : subject.delays) {
    if (delay.cause != example.cause || delay.culprit != example.culprit || delay.behind != example.behind) continue;
    const Index step = delay.step == no_index && delay.task != no_index ? graph.tasks[delay.task].step : delay.step;
    if (step != no_index) calls.push_back(graph.steps[step].call);
  }
  return calls;
}

// The passes of a `run` are all alike. What can be slow is an urgent job inside one.
std::optional<Diagnosis> detect_late_jobs(const Graph& graph) {
  const Trial* baseline = baseline_of(graph);
  if (baseline == nullptr || baseline->urgent_jobs < 2) return std::nullopt;
  const Tally held = tally_gates(graph, Link::sms);
  if (held.count == 0) return std::nullopt;
  const Task& task = graph.tasks[held.worst];
  const Task& blocker = graph.tasks[graph.edges[task.gate].from];
  Diagnosis found{.headline = "Urgent jobs wait behind a long kernel.",
                  .summary = fmt::format("{} was ready but waited {} for SMs that {} held. That happens {}.",
                                         capitalized(in_its_stream(graph, task)), format_duration(held.worst_ns),
                                         in_its_stream(graph, blocker), how_often(graph, held)),
                  .evidence = evidence_of_hold(graph, held),
                  .strategy = StrategyId::priority};
  add_stream(found.evidence, "blocker_stream", graph, blocker);
  return found;
}

}  // namespace

std::optional<Diagnosis> detect_slow_steps(const Subject& subject) {
  const Graph& graph = subject.graph;
  const SteadyPart& window = graph.window;
  if (window.of_passes) return detect_late_jobs(graph);
  const std::vector<Kind> kinds = kinds_of(subject);
  if (kinds.empty()) return std::nullopt;
  const Kind& first = kinds.front();
  const Rhythm rhythm = rhythm_of(window, first.steps);
  Tally slow;
  for (const Kind& kind : kinds) {
    for (const SlowIteration& step : kind.steps) slow.add(step.index, step.excess);
  }

  Diagnosis found{.traits = {.in_few_steps = true},
                  .evidence = evidence_of(slow, window.steps[first.worst.index].span),
                  .weight = subject.share(slow.total_ns),
                  .between_calls = first.worst.cause == Cause::host && first.worst.culprit == Culprit::none};
  choose_cure(subject, first.worst, found);
  found.harms_latency = found.strategy && harms_latency(window, first, rhythm);
  if (!found.harms_latency && found.weight < least_gain) return std::nullopt;
  const bool loads_once = first.worst.cause == Cause::loading && window.paced() && !tally_loads(graph).recur;
  found.provable = found.strategy && rhythm.bursts > 1 && !loads_once;
  // Steps of several threads overlap, and so do their delays.
  if (found.strategy) found.cost = share_of(first.excess, std::max(window.time_in_steps(), subject.working_time));
  if (found.strategy == StrategyId::prefetch)
    found.known_gain = subject.predictor.gain(Fix::offload);  // not of every gap
  // Work that is not waited for still needs the GPU, so only latency is sure to gain.
  const bool moves_gpu_work =
      first.worst.culprit == Culprit::device_wait || (first.worst.cause == Cause::copy && !first.worst.behind);
  if (first.worst.culprit == Culprit::graph_building || (moves_gpu_work && window.paced()))
    found.known_gain = subject.predictor.within_bounds(found.cost);
  // A cure that also speeds up the usual step, as a pool does, owes that gain to another finding.
  if (found.strategy && !found.known_gain &&
      subject.predictor.gain(strategy_of(*found.strategy).fixes) > 2 * found.weight)
    found.known_gain = subject.predictor.within_bounds(found.cost);
  // recompilation says more about that cause, so it leads.
  if (first.worst.cause == Cause::loading) found.idle_ns = 0;

  describe(graph, kinds, rhythm, slow, found);
  if (rhythm.steps > 0) found.evidence.emplace_back("period_steps", count_value(rhythm.steps));
  if (rhythm.time > 0) found.evidence.emplace_back("period_ns", rhythm.time);
  found.evidence.emplace_back("cause", std::string(name_of(first.worst.cause)));
  found.calls = calls_behind(subject, first.worst);
  return found;
}

}  // namespace dispatchprobe::analysis

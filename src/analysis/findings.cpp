#include "analysis/findings.hpp"

#include <algorithm>
#include <set>
#include <tuple>

#include "analysis/rules/phrases.hpp"
#include "analysis/rules/rules.hpp"

namespace dispatchprobe::analysis {
namespace {

struct Candidate {
  const Rule* rule = nullptr;
  Finding finding;
  Fixes fixes;        // of its strategy
  double cost = 0;    // the share of the time that the fault is known to cost
  double weight = 0;  // that, or else the share that it is about
  double at_stake = 0;
  double idle = 1;  // the share that it leaves the GPU idle, where the rule knows
  bool provable = true;
  bool harms_latency = false;
  Fixes rules_out;
};

void set_figures(Finding& finding, Nanos untraced, Nanos after, Basis basis) {
  finding.after_ns = after;
  finding.cost_ns = std::max<Nanos>(0, untraced - after);
  finding.speedup = share_of(untraced, after);
  finding.basis = basis;
}

void name_strategy(const Subject& subject, const catalog::Strategy& strategy, Finding& finding) {
  finding.strategy = strategy.name;
  finding.advice = advice_for(strategy, subject.program.dialect);
}

// A paced program has time to spare, so a fault must cost a good part of a step, and enough to be felt.
bool is_a_problem(const Subject& subject, double cost, double one_off = 0) {
  constexpr double good_part = 0.35;
  constexpr Nanos felt = 300 * microsecond;
  const SteadyPart& window = subject.graph.window;
  const Nanos lost = scaled(subject.predictor.untraced(), cost);
  if (!window.paced()) return cost * window.share_of_run >= problem_gain;
  return (cost >= problem_gain && share_of(lost, window.span.length()) >= problem_gain) ||
         (cost >= good_part * (1 - one_off) && lost >= felt * std::ssize(window.steps));
}

// Part of the time that a framework loses to launches and waits may still be the tracer's doing.
double least_cost(const Subject& subject, const Finding& finding, double cost) {
  if (finding.area != Area::launch_gaps || finding.between_calls || finding.traits.in_few_steps) return cost;
  const double slowing = subject.window.untraced_basis == UntracedBasis::upper_bound ? usual_slowing_by_tracers
                         : subject.trace.provenance.framework.empty()                ? 1
                                                                                     : error_of_timed_stretch;
  return cost / (cost + (1 - cost) * slowing);
}

Candidate candidate_of(const Subject& subject, const Rule& rule, Diagnosis found) {
  const Predictor& predictor = subject.predictor;
  Candidate candidate{.rule = &rule,
                      .cost = std::min(found.cost, 1.0),
                      .at_stake = found.at_stake,
                      .provable = found.provable,
                      .harms_latency = found.harms_latency,
                      .rules_out = found.rules_out};
  if (found.idle_ns) candidate.idle = subject.share(*found.idle_ns);
  Finding& finding = candidate.finding;
  finding = {.code = std::string(rule.code),
             .traits = found.traits,
             .area = rule.area,
             .headline = std::move(found.headline),
             .summary = std::move(found.summary),
             .evidence = std::move(found.evidence),
             .obstacles = std::move(found.obstacles),
             .calls = std::move(found.calls),
             .between_calls = found.between_calls};
  if (found.strategy) {
    const catalog::Strategy& strategy = strategy_of(*found.strategy);
    name_strategy(subject, strategy, finding);
    // A replay keeps each kernel as long as it was, so it knows nothing of occupancy.
    if (rule.area != Area::occupancy && !found.known_gain && subject.gains(strategy.fixes))
      candidate.fixes = strategy.fixes;
  }
  if (!found.advice.empty()) finding.advice = std::move(found.advice);
  candidate.cost = std::max(candidate.cost, predictor.gain(candidate.fixes));
  candidate.weight = candidate.cost > 0 ? candidate.cost : found.weight;
  if (found.harms_latency || found.traits.exhausts_memory) finding.level = Level::problem;
  if (const double gain = found.known_gain.value_or(0); gain > 0)
    set_figures(finding, predictor.untraced(), scaled(predictor.untraced(), 1 - gain), Basis::predicted);
  if (!predictor.is_trusted()) return candidate;
  if (!candidate.fixes.empty())
    set_figures(finding, predictor.untraced(), predictor.after(candidate.fixes), Basis::predicted);
  // One long load would make a fault of every step look small.
  const double one_off =
      subject.graph.window.paced() && !finding.traits.in_few_steps && !tally_loads(subject.graph).recur
          ? predictor.gain(Fix::warm_up)
          : 0;
  if (found.provable && is_a_problem(subject, least_cost(subject, finding, candidate.cost), one_off))
    finding.level = Level::problem;
  const SteadyPart& window = subject.graph.window;
  if (window.paced() && finding.after_ns) finding.after_ns = window.span.length();  // the input comes no sooner
  if (finding.level == Level::hint && candidate.cost >= problem_gain && !window.paced() &&
      candidate.cost * window.share_of_run < problem_gain)
    finding.summary += fmt::format(" This phase is only {} of the run.", format_percent(window.share_of_run));
  return candidate;
}

void rank_candidates(const Subject& subject, std::vector<Candidate>& candidates, bool in_kernels = false) {
  std::ranges::stable_sort(candidates, {}, [&](const Candidate& candidate) {
    const Finding& finding = candidate.finding;
    const double cost =
        finding.basis >= Basis::twin ? share_of(*finding.cost_ns, subject.predictor.untraced()) : candidate.cost;
    const double lead = finding.basis >= Basis::twin ? cost : std::min(cost, candidate.idle);
    // Where kernels take the time, that comes before any hint but one that much of their time is lost.
    const bool about_kernels = finding.area == Area::kernels;
    const bool wastes_them = finding.area == Area::occupancy && (candidate.weight > 0.5 || candidate.at_stake > 0.25);
    const int place = finding.level == Level::problem ? 0 : !in_kernels || wastes_them ? 1 : about_kernels ? 2 : 3;
    return std::tuple(place, !candidate.harms_latency, -lead, -candidate.weight, -candidate.at_stake);
  });
}

// What happens only in the slow steps is their fault, seen from another side.
void leave_to_slow_steps(const Subject& subject, std::vector<Candidate>& candidates) {
  const auto slow = std::ranges::find_if(candidates, [](const Candidate& candidate) {
    const Finding& finding = candidate.finding;
    return candidate.fixes == Fixes(Fix::offload) ||
           (finding.traits.in_few_steps && finding.between_calls && finding.speedup);
  });
  if (slow == candidates.end()) return;
  const Rule* const kept = slow->rule;
  std::erase_if(candidates, [&](const Candidate& other) {
    const Predictor& predictor = subject.predictor;
    return other.rule != kept && other.fixes.shares(Fix::prefetch | Fix::defer_sync) &&
           2 * predictor.gain(other.fixes, Fix::offload) < predictor.gain(other.fixes);
  });
}

// Steps that are slow in a call which is at fault in every step are cured with that fault, so it leads.
void put_common_fault_first(std::vector<Candidate>& candidates) {
  const auto slow = std::ranges::find_if(candidates, [](const Candidate& candidate) {
    const Finding& finding = candidate.finding;
    return finding.traits.in_few_steps && !finding.between_calls && !finding.calls.empty();
  });
  if (slow == candidates.end()) return;
  for (Candidate& other : candidates) {
    const std::vector<Index>& calls = other.finding.calls;
    if (other.finding.level == Level::problem && other.cost > slow->cost && !other.finding.between_calls &&
        std::ranges::count(calls, slow->finding.calls.front()) > 0)
      other.harms_latency = slow->harms_latency;
  }
}

// Any strategy that issues work in another way may also loosen a queue's order, and a replay would not know.
void predict_trials(const Predictor& predictor, std::span<const Candidate> candidates, std::vector<Trial>& trials) {
  if (!predictor.is_trusted()) return;
  constexpr Fixes of_order = Fix::pin | Fix::non_blocking | Fix::connections | Fix::copy_queues;
  Fixes needed;
  for (const Candidate& candidate : candidates) {
    if (candidate.weight >= problem_gain && candidate.fixes.shares(of_order)) needed = needed | candidate.fixes;
  }
  for (Trial& trial : trials) {
    const catalog::Strategy* strategy = catalog::find_strategy(trial.strategy);
    if (strategy == nullptr || strategy->fixes.empty() || trial.skipped || trial.latency_ns) continue;
    if (!needed.empty() && !strategy->fixes.shares(needed)) continue;
    trial.predicted_speedup = share_of(predictor.untraced(), predictor.after(strategy->fixes));
  }
}

// The finding's own advice, unless another of its strategies is clearly better.
const Trial* best_trial(const Candidate& candidate, std::span<const Trial> trials, const std::set<StrategyId>& taken) {
  constexpr double nearly = 0.8;  // of the best gain: not worth a less usual change
  const Trial* best = nullptr;
  const Trial* advised = nullptr;
  const auto& strategies = candidate.rule->strategies;
  for (const Trial& trial : trials) {
    const catalog::Strategy* strategy = catalog::find_strategy(trial.strategy);
    if (strategy == nullptr || trial.skipped || !trial.verified || !(trial.speedup > 0)) continue;
    if (candidate.rule->by_cause && trial.strategy != candidate.finding.strategy) continue;
    if (taken.contains(strategy->id) || std::ranges::count(strategies, strategy->id) == 0) continue;
    if (best == nullptr || trial.speedup > best->speedup) best = &trial;
    if (trial.strategy == candidate.finding.strategy && (advised == nullptr || trial.speedup > advised->speedup))
      advised = &trial;
  }
  if (best == nullptr || !is_faster(*best)) return advised;
  const bool will_do = advised != nullptr && gain_of(*advised) >= nearly * gain_of(*best) &&
                       solves_a_problem(*advised) == solves_a_problem(*best);
  return will_do ? advised : best;
}

// A trial that gains far more than a lesser finding is worth has cured the greater one on the side.
bool owes_gain_elsewhere(const Candidate& candidate, const Candidate& first, const Trial& trial) {
  constexpr double far_more = 3;  // predictions miss by up to a half, not by this much
  const bool lesser = candidate.cost > 0 && first.weight > candidate.weight;
  return lesser && !trial.latency_ns && gain_of(trial) > far_more * candidate.weight;
}

void adopt_strategy(const Subject& subject, const Trial& trial, Finding& finding) {
  finding.predicted_speedup = trial.predicted_speedup;
  if (trial.strategy != finding.strategy) name_strategy(subject, *catalog::find_strategy(trial.strategy), finding);
}

// Both times are the twin's, so that its own error is not taken for a gain. It has overcome no obstacle: it has no
// data.
void measure_on_twin(const Subject& subject, const Report& report, const Trial& trial, Candidate& candidate) {
  constexpr double same_step = 0.1;
  Finding& finding = candidate.finding;
  const auto iterations = std::max<Nanos>(1, static_cast<Nanos>(subject.graph.window.iterations()));
  // The twin is of the usual step. What the others take beyond it stays, and so does any fault that lies there.
  Nanos left_out = subject.working_time - report.twin->recorded_ns.value_or(subject.working_time) * iterations;
  if (subject.share(left_out) < same_step) left_out = 0;
  const Nanos before = report.trials.front().pass_ns * iterations + left_out;
  const Nanos after = trial.pass_ns * iterations + left_out;
  const bool solves = solves_a_problem(trial) && is_a_problem(subject, share_of(before - after, before));
  const bool advice_was_tried = std::ranges::any_of(report.trials, [&](const Trial& other) {
    return other.strategy == finding.strategy && !other.skipped && other.verified;
  });
  // Another strategy's smaller gain says nothing against advice that the twin did not try.
  const bool falls_short = !advice_was_tried && share_of(before, after) < finding.speedup.value_or(0);
  if (candidate.harms_latency || falls_short || (left_out > 0 && !solves)) return;
  const std::optional<double> predicted = trial.strategy == finding.strategy ? finding.speedup : std::nullopt;
  adopt_strategy(subject, trial, finding);
  if (predicted) finding.predicted_speedup = predicted;
  set_figures(finding, before, after, Basis::twin);
  finding.level = candidate.provable && solves ? Level::problem : Level::hint;
  for (const auto& [strategy, condition] : report.twin->conditions) {
    if (strategy == trial.strategy)
      finding.obstacles.push_back(fmt::format("The stand-in assumes that {}.", condition));
  }
}

void measure(const Subject& subject, const Trial& trial, Finding& finding) {
  const Nanos untraced = subject.predictor.untraced();
  adopt_strategy(subject, trial, finding);
  finding.obstacles.clear();  // the trial has overcome them
  if (trial.occupancy && trial.strategy == strategy_of(StrategyId::resize).name)
    finding.summary += fmt::format(" The trial ran at {} occupancy.", format_percent(*trial.occupancy));
  const auto passes = static_cast<Nanos>(subject.graph.window.iterations());
  set_figures(finding, untraced, std::max<Nanos>(1, trial.pass_ns * passes), Basis::measured);
  const std::optional<Nanos> delay_before = subject.trace.trials.front().latency_ns;
  if (trial.latency_ns && delay_before) {
    finding.speedup = trial.speedup;
    finding.cost_ns = std::max<Nanos>(0, *delay_before - *trial.latency_ns) * passes;
    finding.evidence.insert(finding.evidence.end(),
                            {{"delay_before_ns", *delay_before}, {"delay_after_ns", *trial.latency_ns}});
    finding.summary += trial.urgent_jobs > 1 ? " The gain below is in the urgent jobs' p99, not in the whole pass."
                                             : " The gain below is in that copy's delay, not in the whole pass.";
  }
  finding.level = solves_a_problem(trial) ? Level::problem : Level::hint;
}

// A strategy's gain goes to the first finding that it answers, so that no two claim one measurement.
void merge_trials(const Subject& subject, const Report& report, std::vector<Candidate>& candidates) {
  std::set<StrategyId> taken;
  for (Candidate& candidate : candidates) {
    const Trial* trial = best_trial(candidate, report.trials, taken);
    if (trial != nullptr && !owes_gain_elsewhere(candidate, candidates.front(), *trial)) {
      report.mode == Mode::twin ? measure_on_twin(subject, report, *trial, candidate)
                                : measure(subject, *trial, candidate.finding);
    }
    const auto& strategies = candidate.rule->strategies;
    if (!candidate.rule->by_cause) taken.insert(strategies.begin(), strategies.end());
  }
}

// A headline states the fault at full strength, which would overstate a small loss.
std::string sentence_on_small_loss(const Finding& finding) {
  if (finding.level != Level::hint || !finding.speedup || 1 - 1 / *finding.speedup >= problem_gain) return {};
  return "That costs little.";
}

}  // namespace

void adopt_problem(Finding problem, std::vector<Finding>& findings) {
  problem.cost_ns = problem.after_ns = std::nullopt;
  problem.speedup = problem.predicted_speedup = std::nullopt;
  problem.basis = Basis::none;
  findings.insert(std::ranges::find(findings, Level::hint, &Finding::level), std::move(problem));
}

void add_findings(const Subject& subject, Report& report) {
  std::vector<Candidate> candidates;
  for (const Rule& rule : rules()) {
    if (std::optional<Diagnosis> found = rule.detect(subject))
      candidates.push_back(candidate_of(subject, rule, std::move(*found)));
  }
  Fixes ruled_out;
  for (const Candidate& candidate : candidates) ruled_out = ruled_out | candidate.rules_out;
  std::erase_if(candidates, [&](const Candidate& candidate) {
    const catalog::Strategy* strategy = catalog::find_strategy(candidate.finding.strategy);
    return strategy != nullptr && strategy->fixes.shares(ruled_out);
  });
  leave_to_slow_steps(subject, candidates);
  put_common_fault_first(candidates);
  rank_candidates(subject, candidates);
  if (report.mode == Mode::twin || baseline_of(subject.graph) != nullptr) {
    predict_trials(subject.predictor, candidates, report.trials);
    merge_trials(subject, report, candidates);
    // Urgent jobs come at their own pace and are each waited for, so a shorter pass is no gain to them.
    if (!report.trials.empty() && report.trials.front().urgent_jobs > 1)
      std::erase_if(candidates, [](const Candidate& one) { return one.finding.basis != Basis::measured; });
  }
  // Streams that take turns keep the GPU in kernels all the time, and yet dispatch is the limit.
  const bool trial_shows_it = report.mode != Mode::program && std::ranges::any_of(report.trials, solves_a_problem);
  const bool dispatch_limits = trial_shows_it || std::ranges::any_of(candidates, [](const Candidate& candidate) {
                                 const Finding& finding = candidate.finding;
                                 const bool large = finding.basis < Basis::twin && candidate.cost >= problem_gain;
                                 return finding.area != Area::occupancy && finding.area != Area::memory &&
                                        (finding.level == Level::problem || large);
                               });
  const auto is_of_kernels = [](const Candidate& candidate) { return candidate.finding.area == Area::kernels; };
  if (dispatch_limits) std::erase_if(candidates, is_of_kernels);
  rank_candidates(subject, candidates, std::ranges::any_of(candidates, is_of_kernels));
  Fixes all;
  for (Candidate& candidate : candidates) {
    all = all | candidate.fixes;
    candidate.finding.headline = joined({candidate.finding.headline, sentence_on_small_loss(candidate.finding)}, " ");
    report.findings.push_back(std::move(candidate.finding));
  }
  if (!all.empty() && subject.predictor.is_trusted())
    report.all_fixes_ns = subject.graph.window.paced() ? subject.window.untraced_ns : subject.predictor.after(all);
}

}  // namespace dispatchprobe::analysis

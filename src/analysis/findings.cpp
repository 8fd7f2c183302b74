#include "analysis/findings.hpp"

#include <algorithm>
#include <set>
#include <tuple>

#include "analysis/rules/advice.hpp"
#include "analysis/rules/phrases.hpp"
#include "analysis/rules/rules.hpp"

namespace dispatchprobe::analysis {
namespace {

struct Candidate {
  const Rule* rule = nullptr;
  Finding finding;
  Fixes fixes;
  double weight = 0;  // the share of the window at stake, known even where no figure is given
  bool provable = true;
};

void set_figures(Finding& finding, Nanos untraced, Nanos after, Basis basis) {
  finding.after_ns = after;
  finding.cost_ns = std::max<Nanos>(0, untraced - after);
  finding.speedup = share_of(untraced, after);
  finding.basis = basis;
}

Candidate candidate_of(const Subject& subject, const Rule& rule, Diagnosis found) {
  const Predictor& predictor = subject.predictor;
  Candidate candidate{.rule = &rule,
                      .fixes = found.fixes,
                      .weight = found.fixes.empty() ? found.weight : predictor.gain(found.fixes),
                      .provable = found.provable};
  Finding& finding = candidate.finding;
  finding = {.code = std::string(rule.code),
             .area = rule.area,
             .headline = std::move(found.headline),
             .summary = std::move(found.summary),
             .evidence = std::move(found.evidence),
             .obstacles = std::move(found.obstacles),
             .strategy = std::move(found.strategy),
             .advice = std::move(found.advice),
             .calls = std::move(found.calls)};
  if (finding.advice.empty()) finding.advice = advice_for(finding.strategy, subject.trace);
  if (!found.fixes.empty() && predictor.is_trusted()) {
    set_figures(finding, predictor.untraced(), predictor.after(found.fixes), Basis::predicted);
    if (found.provable && candidate.weight >= problem_gain) finding.level = Level::problem;
  }
  return candidate;
}

void rank_candidates(std::vector<Candidate>& candidates) {
  std::ranges::stable_sort(candidates, {}, [](const Candidate& candidate) {
    const Finding& finding = candidate.finding;
    return std::tuple(finding.area == Area::kernels, finding.level, -finding.cost_ns.value_or(-1), -candidate.weight);
  });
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
    const std::optional<Fixes> fixes = fixes_of_strategy(trial.strategy);
    if (!fixes || trial.skipped || trial.latency_ns || (!needed.empty() && !fixes->shares(needed))) continue;
    trial.predicted_speedup = share_of(predictor.untraced(), predictor.after(*fixes));
  }
}

// The finding's own advice, unless another of its strategies is clearly better.
const Trial* best_trial(const Candidate& candidate, std::span<const Trial> trials,
                        const std::set<std::string_view>& taken) {
  constexpr double nearly = 0.8;
  const Trial* best = nullptr;
  const Trial* advised = nullptr;
  const auto& strategies = candidate.rule->strategies;
  for (const Trial& trial : trials) {
    if (trial.skipped || !trial.verified || !(trial.speedup > 0) || taken.contains(trial.strategy)) continue;
    if (std::ranges::find(strategies, trial.strategy) == strategies.end()) continue;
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
  constexpr double far_more = 3;
  const bool lesser = !candidate.fixes.empty() && first.weight > candidate.weight;
  return lesser && !trial.latency_ns && gain_of(trial) > far_more * candidate.weight;
}

void adopt_strategy(const Subject& subject, const Trial& trial, Finding& finding) {
  finding.predicted_speedup = trial.predicted_speedup;
  if (trial.strategy == finding.strategy) return;
  finding.strategy = trial.strategy;
  finding.advice = advice_for(trial.strategy, subject.trace);
}

// Both times are the twin's, so that its own error is not taken for a gain. It has overcome no obstacle: it has no
// data.
void measure_on_twin(const Subject& subject, const Report& report, const Trial& trial, Candidate& candidate) {
  Finding& finding = candidate.finding;
  const std::optional<double> predicted = trial.strategy == finding.strategy ? finding.speedup : std::nullopt;
  adopt_strategy(subject, trial, finding);
  if (predicted) finding.predicted_speedup = predicted;
  const auto iterations = std::max<Nanos>(1, static_cast<Nanos>(subject.graph.window.iterations()));
  set_figures(finding, report.trials.front().pass_ns * iterations, trial.pass_ns * iterations, Basis::twin);
  finding.level = candidate.provable && solves_a_problem(trial) ? Level::problem : Level::hint;
  for (const auto& [strategy, condition] : report.twin->conditions) {
    if (strategy == trial.strategy) finding.obstacles.push_back(fmt::format("The twin assumes that {}.", condition));
  }
}

void measure(const Subject& subject, const Trial& trial, Finding& finding) {
  const Nanos untraced = subject.predictor.untraced();
  adopt_strategy(subject, trial, finding);
  finding.obstacles.clear();  // the trial has overcome them
  if (trial.occupancy && trial.strategy == "resize")
    finding.summary += fmt::format(" The trial ran at {} occupancy.", format_percent(*trial.occupancy));
  const auto passes = static_cast<Nanos>(subject.graph.window.iterations());
  set_figures(finding, untraced, std::max<Nanos>(1, trial.pass_ns * passes), Basis::measured);
  const std::optional<Nanos> delay_before = subject.trace.trials.front().latency_ns;
  if (trial.latency_ns && delay_before) {
    finding.speedup = trial.speedup;
    finding.cost_ns = std::max<Nanos>(0, *delay_before - *trial.latency_ns) * passes;
    finding.evidence.insert(finding.evidence.end(),
                            {{"delay_before_ns", *delay_before}, {"delay_after_ns", *trial.latency_ns}});
    finding.summary += " The gain below is in that copy's delay, not in the whole pass.";
  }
  finding.level = solves_a_problem(trial) ? Level::problem : Level::hint;
}

// A strategy's gain goes to the first finding that it answers, so that no two claim one measurement.
void merge_trials(const Subject& subject, const Report& report, std::vector<Candidate>& candidates) {
  std::set<std::string_view> taken;
  for (Candidate& candidate : candidates) {
    const Trial* trial = best_trial(candidate, report.trials, taken);
    if (trial != nullptr && !owes_gain_elsewhere(candidate, candidates.front(), *trial)) {
      report.mode == Mode::twin ? measure_on_twin(subject, report, *trial, candidate)
                                : measure(subject, *trial, candidate.finding);
    }
    taken.insert(candidate.rule->strategies.begin(), candidate.rule->strategies.end());
  }
}

// A headline states the fault at full strength, which would overstate a small loss.
void soften_headline(Finding& finding) {
  if (finding.level != Level::hint || !finding.speedup || 1 - 1 / *finding.speedup >= problem_gain) return;
  finding.headline = "To a small extent, " + uncapitalized(std::move(finding.headline));
}

}  // namespace

void add_findings(const Subject& subject, Report& report) {
  std::vector<Candidate> candidates;
  for (const Rule& rule : rules()) {
    if (std::optional<Diagnosis> found = rule.detect(subject))
      candidates.push_back(candidate_of(subject, rule, std::move(*found)));
  }
  rank_candidates(candidates);
  if (report.mode == Mode::twin || baseline_of(subject.graph) != nullptr) {
    predict_trials(subject.predictor, candidates, report.trials);
    merge_trials(subject, report, candidates);
    rank_candidates(candidates);
  }
  // Streams that take turns keep the GPU in kernels all the time, and yet dispatch is the limit.
  const bool trial_shows_it = std::ranges::any_of(report.trials, solves_a_problem);
  const bool dispatch_limits =
      trial_shows_it || std::ranges::any_of(candidates, [](const Candidate& candidate) {
        const Finding& finding = candidate.finding;
        const bool large = finding.basis < Basis::twin && !candidate.fixes.empty() && candidate.weight >= problem_gain;
        return finding.area != Area::occupancy && (finding.level == Level::problem || large);
      });
  Fixes all;
  for (Candidate& candidate : candidates) {
    if (dispatch_limits && candidate.finding.area == Area::kernels) continue;
    all = all | candidate.fixes;
    soften_headline(candidate.finding);
    report.findings.push_back(std::move(candidate.finding));
  }
  if (!all.empty() && subject.predictor.is_trusted()) report.all_fixes_ns = subject.predictor.after(all);
}

}  // namespace dispatchprobe::analysis

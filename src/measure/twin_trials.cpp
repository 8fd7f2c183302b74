#include "measure/twin_trials.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "base/text.hpp"
#include "catalog/strategies.hpp"
#include "measure/trial_figures.hpp"
#include "platform/clock.hpp"
#include "workload/loops/loop_rewrites.hpp"

namespace dispatchprobe::measure {
namespace {

Candidate load_as_loop(const twin::Twin& twin, Pool& pool, Trial trial, Plan plan) {
  const bool same_work = workload::does_the_same_work(twin.plan, plan);
  for (Steps& steps : plan.threads) {
    if (!twin.loops) steps.push_back({no_index, Sync{}});
  }
  Candidate candidate{std::move(trial), std::move(plan)};
  pool.load(candidate);
  candidate.trial.verified &= same_work;
  return candidate;
}

Candidate load_or_refuse(const twin::Twin& twin, Pool& pool, const Plan& plan) {
  Candidate candidate = load_as_loop(twin, pool, {baseline_name}, plan);
  if (!candidate.trial.skipped) return candidate;
  throw twin::NoTwin(fmt::format("it is too large for this machine: {} Try it on one like the recording's.",
                                 first_sentence(*candidate.trial.skipped)));
}

// The median turn; 0 where it was skipped.
Nanos time_alone(Pool& pool, Candidate candidate, Nanos turns) {
  pool.time_round({&candidate, 1}, static_cast<std::uint32_t>(turns));
  return candidate.trial.skipped ? 0 : candidate.samples.front().pass_ns;
}

// A sample is a short loop. Its first and last turns overlap their neighbours differently from the rest, so it takes
// the median of several wherever there is time. Three rounds are the fewest that give a useful interval.
struct Sampling {
  explicit Sampling(Nanos turn_ns)
      : longest_ns(turn_ns),
        turns(turn_ns <= 4 * millisecond    ? 5
              : turn_ns <= 40 * millisecond ? 3
                                            : 1),
        rounds(std::clamp<Nanos>(180 * millisecond / (turns * turn_ns), 3, fewest_samples)) {}

  // A first pass is cold, so it is believed only where it is the shorter.
  Nanos time_for(const Candidate& one) const { return std::min(one.first_pass_ns, longest_ns) * (turns + 1) * rounds; }

  Nanos longest_ns;
  std::uint32_t turns;
  Nanos rounds;
};

// The first is the baseline, with which each of the others is compared round by round.
void compare(const twin::Twin& twin, Pool& pool, std::span<Candidate> candidates, const Progress& progress) {
  const Sampling sampling(twin.recorded_ns);
  for (Nanos round = 0; round < sampling.rounds; ++round) {
    progress(0.4 + 0.6 * share_of(round, sampling.rounds), "trying strategies");
    pool.time_round(candidates, sampling.turns);
  }
  for (Candidate& candidate : candidates) {
    if (candidate.trial.skipped) continue;
    for (PassTimes& turn : candidate.samples) turn = {turn.pass_ns / twin.iterations, turn.host_ns / twin.iterations};
    work_out_figures(candidate.trial, candidate.samples, candidates.front().trial, candidates.front().samples);
  }
}

const char* why_unsuited(const catalog::Strategy& row, const twin::Twin& twin) {
  if (row.twin.needs.repetition && !twin.recurs) return "the work does not repeat";
  if (row.twin.needs.own_kernels && !twin.own_kernels) return "most kernels are a framework's or a library's";
  if (row.id == catalog::StrategyId::graph && twin.of_jax)
    return "jax.jit also removes calls that a twin's graph keeps";
  if (row.twin.family == catalog::Family::host && twin.stalls_in_calls) return "the host's long gaps are CUDA calls";
  return nullptr;
}

std::vector<Candidate> load_strategies(const twin::Twin& twin, Pool& pool, Nanos deadline, analysis::Tried& tried) {
  const Sampling sampling(twin.recorded_ns);
  std::vector<Candidate> candidates{load_or_refuse(twin, pool, twin.plan)};
  const Nanos usual_ns = sampling.time_for(candidates.front());
  Nanos booked_ns = usual_ns;
  for (const catalog::Strategy& row : catalog::twin_strategies()) {
    const std::string name(row.name);
    const char* unsuited = why_unsuited(row, twin);
    // Checking a rewrite takes time too, which a large twin has only for those that will run.
    const bool late = platform::steady_time() + booked_ns + usual_ns > deadline;
    workload::Rewrites rewrites = unsuited != nullptr ? workload::Rewrites{.why_not = unsuited}
                                  : late              ? row.twin.rewrite(twin.plan)
                                                      : workload::apply(row.twin.rewrite, twin.plan);
    for (workload::Rewrite& form : rewrites.forms) {
      candidates.push_back(late ? Candidate{{name, form.variant, "the time for trying had run out"}}
                                : load_as_loop(twin, pool, {name, form.variant}, std::move(form.plan)));
      booked_ns += sampling.time_for(candidates.back());
    }
    if (rewrites.forms.empty()) tried.inapplicable.push_back({.strategy = name, .skipped = rewrites.why_not});
    if (!late && !rewrites.forms.empty()) tried.outcome.conditions.emplace_back(name, row.twin.condition);
  }
  return candidates;
}

// The twin with the best strategy of each family, where more than one family helps.
std::optional<Candidate> load_winners(const twin::Twin& twin, Pool& pool, const std::vector<Trial>& trials) {
  constexpr double clearly_better = 1.1;  // the earlier rows ask less of the program
  std::map<catalog::Family, std::pair<const catalog::Strategy*, const Trial*>> winners;
  for (const catalog::Strategy& row : catalog::twin_strategies()) {
    for (const Trial& trial : trials) {
      if (trial.strategy != row.name || !is_faster(trial)) continue;
      const Trial* best = winners[row.twin.family].second;
      if (best == nullptr || trial.speedup > clearly_better * best->speedup) winners[row.twin.family] = {&row, &trial};
    }
  }
  if (winners.size() < 2) return std::nullopt;
  Plan plan = twin.plan;
  std::vector<std::string> names;
  for (const catalog::Strategy& row : catalog::twin_strategies()) {
    const auto [winner, trial] = winners[row.twin.family];
    if (winner != &row) continue;
    workload::Rewrites rewrites = workload::apply(row.twin.rewrite, plan);
    const auto form = std::ranges::find(rewrites.forms, trial->variant, &workload::Rewrite::variant);
    if (form == rewrites.forms.end()) continue;
    plan = std::move(form->plan);
    names.push_back(trial->strategy);
  }
  if (names.size() < 2) return std::nullopt;
  return load_as_loop(twin, pool, {joined(names, "+")}, std::move(plan));
}

}  // namespace

// In a graph, a kernel takes what a tracer would record as its duration.
void fit_overheads(twin::Twin& twin, Pool& pool) {
  constexpr Nanos spin = 2 * microsecond;
  constexpr Nanos highest_floor = 5 * microsecond;
  constexpr Nanos turns = 17;
  const auto time_each = [&](const Steps& part, Nanos count, bool in_graph) {
    Steps steps;
    for (Nanos copy = 0; copy < count; ++copy) steps.insert(steps.end(), part.begin(), part.end());
    if (in_graph) steps = Steps{{0, Graph{.body = steps}}};
    Candidate candidate{.plan = {.environment = twin.plan.environment, .streams = {PlanStream{}}, .threads = {steps}}};
    pool.load(candidate);
    return time_alone(pool, std::move(candidate), turns) / count;
  };
  const Step kernel{0, Kernel{.duration = spin}};
  const Nanos kernel_ns = time_each({kernel}, 512, true);
  std::optional<Nanos> callback_ns;
  for (Plan* plan : {&twin.plan, &twin.as_recorded}) {
    if (kernel_ns > 0) plan->launch_floor = std::clamp<Nanos>(kernel_ns - spin, 0, highest_floor);
    for (Steps& steps : plan->threads) {
      for (Step& step : steps) {
        auto* work = step.stream == no_index ? nullptr : step.as<HostWork>();
        if (work == nullptr) continue;
        if (!callback_ns) callback_ns = std::max<Nanos>(0, time_each({kernel, {0, HostWork{}}}, 8, false) - kernel_ns);
        work->duration = std::max<Nanos>(0, work->duration - *callback_ns);
      }
    }
  }
}

Nanos time_as_recorded(const twin::Twin& twin, Pool& pool) {
  const Nanos turns = std::clamp<Nanos>(120 * millisecond / twin.recorded_ns, 3, 41);
  return time_alone(pool, load_or_refuse(twin, pool, twin.as_recorded), turns) / twin.iterations;
}

void try_strategies(const twin::Twin& twin, Pool& pool, Nanos deadline, const Progress& progress,
                    analysis::Tried& tried) {
  std::vector<Candidate> candidates = load_strategies(twin, pool, deadline, tried);
  compare(twin, pool, candidates, progress);
  for (const Candidate& candidate : candidates) tried.trials.push_back(candidate.trial);
  if (auto together = load_winners(twin, pool, tried.trials)) {
    candidates.resize(1);
    candidates.front().samples.clear();
    candidates.push_back(std::move(*together));
    compare(twin, pool, candidates, [&](double /*share*/, auto /*doing*/) { progress(1, "trying the best together"); });
    tried.trials.push_back(candidates.back().trial);
  }
  rank_trials(tried.trials);
}

}  // namespace dispatchprobe::measure

#include "measure/trials.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "base/text.hpp"
#include "catalog/strategies.hpp"
#include "measure/trial_figures.hpp"
#include "platform/system.hpp"
#include "report/figures.hpp"
#include "workload/reading.hpp"
#include "workload/strategies/rewrites.hpp"

namespace dispatchprobe::measure {
namespace {

// The baseline first. A strategy that does not apply is listed, with its reason, only if it was asked for by name.
std::vector<Candidate> choose_candidates(const Plan& plan, const std::optional<std::vector<std::string>>& asked) {
  std::vector<Candidate> candidates{{{baseline_name}, plan}};
  for (const catalog::Strategy& strategy : catalog::run_strategies()) {
    const std::string name(strategy.name);
    if (asked && std::ranges::count(*asked, name) == 0) continue;
    workload::Rewrites rewrites = workload::apply(strategy.rewrite, plan);
    for (workload::Rewrite& form : rewrites.forms) candidates.push_back({{name, form.variant}, std::move(form.plan)});
    if (rewrites.forms.empty() && asked) candidates.push_back({{.strategy = name, .skipped = rewrites.why_not}});
  }
  return candidates;
}

}  // namespace

std::vector<std::string> parse_strategy_list(std::string_view list) {
  std::vector<std::string> names;
  if (trimmed(list) == "none") return names;
  for (const std::string_view name : split_list(list)) {
    if (std::ranges::find(names, catalog::run_strategy_named(name).name) == names.end()) names.emplace_back(name);
  }
  return names;
}

void require_verified(const std::vector<Trial>& trials) {
  std::vector<std::string> wrong;
  for (const Trial& trial : trials) {
    if (!trial.skipped && !trial.verified) wrong.push_back(report::trial_name(trial));
  }
  if (wrong.empty()) return;
  throw RunFailed(fmt::format(
      "a wrong result came from: {}. Disregard those times, and report this command as a fault.", joined(wrong, ", ")));
}

void TrialRunner::start_traced_worker(bool may_take_exclusive_gpu) {
  traced_.emplace(baseline_.plan.environment, settings_.timeout.value_or(usual_timeout))
      .start({settings_.device, may_take_exclusive_gpu, recording_.string()});
}

void TrialRunner::time_all(std::span<Candidate> candidates) {
  constexpr Nanos budget = 300 * millisecond;
  constexpr int most_samples = 41;
  progress_(0.5, "timing");
  pool_->time_round(candidates);
  Nanos round_ns = 1;
  for (const Candidate& candidate : candidates) round_ns += candidate.trial.skipped ? 0 : candidate.samples[0].pass_ns;
  const int rounds =
      settings_.samples.value_or(static_cast<int>(std::clamp<Nanos>(budget / round_ns, fewest_samples, most_samples)));
  for (int round = 1; round < rounds; ++round) {
    progress_(0.5 + 0.4 * round / rounds, "timing");
    pool_->time_round(candidates);
  }
}

std::vector<Trial> TrialRunner::measure(Plan plan) {
  plan.environment.merge(platform::describe_host().settings.value());  // the plan's own values stand
  progress_(0, "starting the driver");
  if (!pool_ || plan.environment != baseline_.plan.environment) {
    if (pool_) pool_->stop();
    pool_.emplace(plan.environment, settings_.timeout).start(settings_.device);
  }
  baseline_ = {.plan = std::move(plan)};
  if (!recording_.empty()) start_traced_worker(false);
  // Rewriting usually hides behind the driver's start. Where it takes seconds, a missing driver must be told first.
  constexpr std::size_t steps_rewritten_in_a_moment = 10'000;
  std::size_t steps = 0;
  for (const Steps& thread : baseline_.plan.threads) steps += thread.size();
  if (steps > steps_rewritten_in_a_moment) pool_->await();
  std::vector<Candidate> candidates = choose_candidates(baseline_.plan, settings_.strategies);
  for (const Candidate& candidate : candidates) {
    if (!candidate.trial.skipped) pool_->start_for(candidate.plan.environment);
  }
  pool_->await();
  if (traced_) traced_->started();
  if (const auto misfit = workload::find_misfit(baseline_.plan, pool_->room())) throw BadInput(*misfit);
  const std::uint64_t expected_checksum = workload::expected_checksum(baseline_.plan);

  const Candidate& baseline = candidates.front();
  for (std::size_t index = 0; index < candidates.size(); ++index) {
    progress_(0.3 + 0.2 * static_cast<double>(index) / static_cast<double>(candidates.size()),
              "verifying " + candidates[index].trial.strategy);
    pool_->load(candidates[index], expected_checksum);
    if (baseline.trial.skipped)
      throw BadInput(fmt::format("this GPU cannot run the workload: {}.", *baseline.trial.skipped));
    if (!baseline.trial.verified)
      throw RunFailed("the workload gave a wrong result on the GPU. Check the GPU's health with 'nvidia-smi -q'.");
  }
  time_all(candidates);
  if (settings_.counter_interval) {
    progress_(0.9, "reading counters");
    counters_.start(settings_.device, *settings_.counter_interval, pool_->size() + 1);
    counters_.measure(*pool_, candidates);
  }
  pool_->unload();

  std::vector<Trial> trials;
  for (Candidate& candidate : candidates) {
    if (!candidate.trial.skipped)
      work_out_figures(candidate.trial, candidate.samples, baseline.trial, baseline.samples);
    trials.push_back(candidate.trial);
  }
  baseline_ = std::move(candidates.front());
  rank_trials(trials);
  return trials;
}

std::uint32_t passes_to_trace(Nanos pass, bool with_counters) {
  constexpr Nanos most_passes = 1000;
  const Nanos for_counters = with_counters ? std::min(time_to_sample / std::max<Nanos>(1, pass), most_passes) : 0;
  return static_cast<std::uint32_t>(std::max<Nanos>(pass < 200 * millisecond ? 7 : 3, for_counters));
}

std::optional<std::string> TrialRunner::record() {
  progress_(0.9, "tracing");
  if (const auto* lack = traced_->refusal(); lack != nullptr && lack->gpu_is_exclusive) {
    pool_->stop();
    traced_->stop();
    std::filesystem::resize_file(recording_, 0);
    start_traced_worker(true);
  }
  const std::uint32_t passes = passes_to_trace(baseline_.trial.pass_ns, settings_.counter_interval.has_value());
  traced_->set_timeout(settings_.timeout.value_or(usual_timeout + passes * baseline_.patience_ns));
  try {
    traced_->ask<message::Done>(message::Record{baseline_.plan, passes});
  } catch (const Declined& lack) {
    return lack.reason;
  }
  counters_.finish();
  return std::nullopt;
}

}  // namespace dispatchprobe::measure

#include "measure/twin_trials.hpp"

#include <algorithm>
#include <map>

#include "catalog/strategies.hpp"
#include "measure/trial_figures.hpp"
#include "platform/clock.hpp"
#include "report/figures.hpp"
#include "workload/loops/loop_rewrites.hpp"

namespace dispatchprobe::measure {
namespace {

class TwinTrials {
 public:
  TwinTrials(const twin::Twin& twin, TwinTimer& timer, const TwinTimer::Timing& baseline, Nanos deadline)
      : twin_(twin), timer_(timer), baseline_(baseline), deadline_(deadline) {
    Trial& first =
        trials_.emplace_back(Trial{.strategy = baseline_name, .setup_ns = baseline.setup_ns, .verified = true});
    work_out_figures(first, baseline.iterations, first, baseline.iterations);
  }

  void try_alone(const catalog::Strategy& row) {
    const std::string name(row.name);
    if (const char* why_not = why_unsuited(row)) return inapplicable_.push_back({.strategy = name, .skipped = why_not});
    const Nanos start = platform::steady_time();
    // Making a rewrite and checking it takes time too, which a large twin has only for those that will run.
    const bool late = start + (winners_.size() > 1 ? 2 : 1) * longest_ > deadline_;
    workload::Rewrites rewrites = late ? row.twin.rewrite(twin_.plan) : workload::apply(row.twin.rewrite, twin_.plan);
    for (workload::Rewrite& form : rewrites.forms) {
      if (late) {
        trials_.push_back({name, form.variant, "the time for trying had run out"});
        continue;
      }
      const Trial& trial = measure({name, form.variant}, std::move(form.plan));
      const auto best = winners_.find(row.twin.family);
      // The earlier rows ask less of the program.
      if (is_faster(trial) && (best == winners_.end() || trial.speedup > (1 + clearly_better) * best->second.speedup))
        winners_[row.twin.family] = {&row, form.variant, trial.speedup};
    }
    if (rewrites.forms.empty()) inapplicable_.push_back({.strategy = name, .skipped = rewrites.why_not});
    if (late || rewrites.forms.empty()) return;
    conditions_.emplace_back(name, row.twin.condition);
    longest_ = std::max(longest_, platform::steady_time() - start);
  }

  void try_together() {
    if (winners_.size() < 2) return;
    Plan plan = twin_.plan;
    std::vector<std::string> names;
    for (const catalog::Strategy& row : catalog::twin_strategies()) {
      const auto winner = winners_.find(row.twin.family);
      if (winner == winners_.end() || winner->second.row != &row) continue;
      workload::Rewrites rewrites = workload::apply(row.twin.rewrite, plan);
      const auto form = std::ranges::find(rewrites.forms, winner->second.variant, &workload::Rewrite::variant);
      if (form == rewrites.forms.end()) continue;
      plan = std::move(form->plan);
      names.emplace_back(row.name);
    }
    if (names.size() > 1) measure({joined(names, "+")}, std::move(plan));
  }

  void move_into(analysis::Tried& tried) {
    rank_trials(trials_);
    tried.trials = std::move(trials_);
    tried.inapplicable = std::move(inapplicable_);
    tried.outcome.conditions = std::move(conditions_);
  }

 private:
  static constexpr double clearly_better = 0.1;

  struct Winner {
    const catalog::Strategy* row = nullptr;
    std::string variant;
    double speedup = 1;
  };

  const char* why_unsuited(const catalog::Strategy& row) const {
    if (row.twin.needs.repetition && !twin_.recurs) return "the work does not repeat";
    if (row.twin.needs.own_kernels && !twin_.own_kernels) return "most kernels are a framework's or a library's";
    if (row.twin.family == catalog::Family::host && twin_.stalls_in_calls) return "the host's long gaps are CUDA calls";
    return nullptr;
  }

  const Trial& measure(Trial trial, Plan plan) {
    trial.verified = workload::does_the_same_work(twin_.plan, plan);
    const TwinTimer::Timing timing = timer_.time(std::move(plan));
    trial.skipped = timing.skipped;
    trial.setup_ns = timing.setup_ns;
    if (!trial.skipped) work_out_figures(trial, timing.iterations, trials_.front(), baseline_.iterations);
    return trials_.emplace_back(std::move(trial));
  }

  const twin::Twin& twin_;
  TwinTimer& timer_;
  const TwinTimer::Timing& baseline_;
  Nanos deadline_;
  Nanos longest_ = 0;  // that a strategy has taken
  std::vector<Trial> trials_;
  std::vector<Trial> inapplicable_;
  std::vector<std::pair<std::string, std::string>> conditions_;
  std::map<catalog::Family, Winner> winners_;
};

}  // namespace

void try_strategies(const twin::Twin& twin, TwinTimer& timer, const TwinTimer::Timing& baseline, Nanos deadline,
                    const TrialRunner::Progress& progress, analysis::Tried& tried) {
  TwinTrials trials(twin, timer, baseline, deadline);
  const auto rows = catalog::twin_strategies();
  for (std::size_t index = 0; index < rows.size(); ++index) {
    progress(0.3 + 0.7 * static_cast<double>(index) / static_cast<double>(rows.size()), "trying strategies");
    trials.try_alone(rows[index]);
  }
  trials.try_together();
  trials.move_into(tried);
}

}  // namespace dispatchprobe::measure

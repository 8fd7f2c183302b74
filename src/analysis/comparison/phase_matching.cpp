#include "analysis/comparison/phase_matching.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "analysis/comparison/step_matching.hpp"
#include "model/described.hpp"

namespace dispatchprobe::analysis {
namespace {

bool are_alike(const Phase& one, const Phase& other) {
  return one.kernels > 0 && one.top_kernel == other.top_kernel && one.steps.has_value() == other.steps.has_value() &&
         is_about(static_cast<double>(other.kernels) / static_cast<double>(one.kernels), same_steps);
}

bool have_like_steps(const Phase& one, const Phase& other) {
  if (std::abs(other.steps.value() - one.steps.value()) <= 1) return true;  // whatever became of its kernels
  const double steps = share_of(other.steps.value(), one.steps.value());
  const double kernels = static_cast<double>(other.kernels) / static_cast<double>(one.kernels);
  return one.top_kernel == other.top_kernel && (is_about(steps, same_steps) || is_about(kernels / steps, same_count));
}

// An earlier loop in which the GPU mostly idles may be reading weights from a disk, whose time is chance.
std::vector<const Phase*> other_loops(const Report& report) {
  std::vector<const Phase*> loops;
  for (const Phase& phase : report.phases) {
    const bool may_set_up = phase.start_ns < report.windows.front().start_ns && 2 * phase.busy_ns < length_of(phase);
    if (!phase.described && phase.steps && phase.kernels > 0 && !phase.paced && !may_set_up) loops.push_back(&phase);
  }
  return loops;
}

}  // namespace

std::optional<Nanos> same_phase_in(const Report& other, const Report& one) {
  const auto own = std::ranges::find_if(one.phases, &Phase::described);
  if (own == one.phases.end() || !one.run || !other.run) return std::nullopt;
  std::optional<Nanos> found;
  for (const Phase& phase : other.phases) {
    if (phase.kind == PhaseKind::start_up || phase.kind == PhaseKind::wind_down || !are_alike(*own, phase)) continue;
    if (phase.described) return std::nullopt;
    found = phase.start_ns + length_of(phase) / 2;
  }
  return found;
}

std::optional<Sides<Nanos>> time_in_loops(const Report& before, const Report& after, Sides<Nanos> step, double steps) {
  std::optional<Sides<Nanos>> times;
  std::vector<const Phase*> unmatched = other_loops(after);
  for (const Phase* loop : other_loops(before)) {
    const auto like =
        std::ranges::find_if(unmatched, [&](const Phase* other) { return have_like_steps(*loop, *other); });
    if (like == unmatched.end()) continue;
    if (!times) times = {scaled(step.before, steps), scaled(step.after, steps)};
    times->before += length_of(*loop);
    times->after += scaled(length_of(**like), share_of(*loop->steps, *(*like)->steps));
    unmatched.erase(like);
  }
  return times;
}

std::vector<std::string> changes_outside_loops(const Report& before, const Report& after) {
  constexpr std::size_t by_chance = 3;  // slow first steps
  constexpr double large = 0.25;
  std::vector<std::string> changes;
  if (!before.run || !after.run) return changes;
  const Sides<RunFigures> run{*before.run, *after.run};
  if (const auto [fewer, more] = std::minmax(run.before.slow_first_steps, run.after.slow_first_steps);
      more - fewer > by_chance) {
    changes.push_back(fmt::format(
        "Slow first steps are left out as start-up, and they went from {} to {}. --range or --whole counts them.",
        run.before.slow_first_steps, run.after.slow_first_steps));
  }
  if (share_of(std::abs(run.after.one_off_ns - run.before.one_off_ns), std::max(run.before.ns, run.after.ns)) > large) {
    changes.push_back(fmt::format(
        "Host work and copies outside the loops are left out, and they went from {} to {}. --whole counts them.",
        format_duration(run.before.one_off_ns), format_duration(run.after.one_off_ns)));
  }
  if (!is_paced(before) || !after.steps) return changes;
  const auto period_of = [](const Report& report) {
    return length_of(report.windows.front()) / std::ssize(report.steps->all);
  };
  if (!is_about(share_of(period_of(after), period_of(before)), 1 + large)) {
    changes.push_back(
        fmt::format("Waiting for input is left out. With it, the time from one step to the next went from {} to {}.",
                    format_duration(period_of(before)), format_duration(period_of(after))));
  }
  return changes;
}

}  // namespace dispatchprobe::analysis

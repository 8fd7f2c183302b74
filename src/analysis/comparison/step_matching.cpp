#include "analysis/comparison/step_matching.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "base/text.hpp"

// A fix may fuse, batch or replace kernels, and may change what repeats: with a wait gone from an inner loop, the outer
// one becomes the step. So no one sign is required, and the strongest that the two sides show decides.
namespace dispatchprobe::analysis {
namespace {

constexpr double same_time = 1.25;  // clocks and caches move kernels' time by less

// How one side is cut into steps.
struct Cut {
  const Report& report;
  const Window& window = report.windows.front();
  double steps = static_cast<double>(window.iterations.value_or(1));

  double each(std::uint64_t count) const { return static_cast<double>(count) / steps; }
  double gpu_ns() const {
    return static_cast<double>(std::max<Nanos>(1, window.kernels > 0 ? window.kernel_ns : window.busy_ns)) / steps;
  }
};

bool marked_alike(const Cut& before, const Cut& after) {
  if (before.report.mode == Mode::passes || after.report.mode == Mode::passes) return true;
  if (!before.window.iterations || !after.window.iterations)
    return !before.window.iterations && !after.window.iterations;
  return before.window.marked && after.window.marked && before.window.chosen_by == after.window.chosen_by;
}

bool have_as_many_steps(const Cut& before, const Cut& after) {
  return is_about(after.steps / before.steps, same_steps) ||
         (std::abs(after.steps - before.steps) <= 1 && std::min(before.steps, after.steps) > 1);
}

// How many times as often a step launches the kernels that both sides have, where most of those agree on it.
std::optional<double> ratio_of_shared_kernels(const Cut& before, const Cut& after) {
  constexpr double least_share = 0.25;           // of a side's kernel time: fills and casts are in every program
  std::vector<std::pair<double, double>> votes;  // a ratio and its weight
  double all = 0;
  for (const TopEntry& old_kernel : before.report.top_kernels) {
    const auto new_kernel = std::ranges::find(after.report.top_kernels, old_kernel.name, &TopEntry::name);
    if (new_kernel == after.report.top_kernels.end() || old_kernel.count == 0 || new_kernel->count == 0) continue;
    all += votes
               .emplace_back(after.each(new_kernel->count) / before.each(old_kernel.count),
                             std::max(share_of(old_kernel.total_ns, before.window.kernel_ns),
                                      share_of(new_kernel->total_ns, after.window.kernel_ns)))
               .second;
  }
  for (const auto& candidate : votes) {
    double support = 0;
    for (const auto& [ratio, weight] : votes) support += is_about(ratio / candidate.first, same_count) ? weight : 0;
    if (support >= least_share && 2 * support > all) return candidate.first;
  }
  return std::nullopt;
}

// The later side's step is `ratio` of the earlier side's. The larger step serves for both.
StepMatch with_ratio(double ratio) {
  const double multiple = std::max(ratio, 1 / ratio);
  const double together = is_about(multiple / std::round(multiple), same_count) ? std::round(multiple) : multiple;
  return {ratio > 1 ? Sides<double>{together, 1} : Sides<double>{1, together}};
}

bool is_whole_multiple(const StepMatch& match) {
  const double multiple = match.together.before * match.together.after;
  return multiple >= 2 && multiple == std::round(multiple);
}

StepMatch unmatched(const Cut& before, const Cut& after) {
  const auto described = [](const Cut& cut) {
    const std::string kernels = format_average(cut.each(cut.window.kernels));
    return fmt::format("{} of {} {} and {} on the GPU",
                       cut.window.iterations ? counted(static_cast<std::uint64_t>(cut.steps), "step") : "one stretch",
                       kernels, kernels == "1" ? "kernel" : "kernels", format_duration(std::llround(cut.gpu_ns())));
  };
  return {.mismatch =
              fmt::format("Before has {}, after has {}, and nothing shows how many of one do the work of the other. "
                          "Mark a step with the same range on both sides and name it with --range, or use --whole.",
                          described(before), described(after))};
}

}  // namespace

StepMatch match_steps(const Report& old_report, const Report& new_report) {
  const Cut before{old_report};
  const Cut after{new_report};
  if (marked_alike(before, after) || have_as_many_steps(before, after)) return {};

  const double time = after.gpu_ns() / before.gpu_ns();
  const bool same_time_in_all = is_about(time * after.steps / before.steps, same_time);
  const std::optional<double> launches = ratio_of_shared_kernels(before, after);
  if (launches && is_about(*launches, same_count)) {
    // Half as many steps, with kernels twice as long: larger batches, or slower kernels in a capture of fixed length.
    constexpr double nearly_twice = 1.9;
    return same_time_in_all && !is_about(time, nearly_twice) ? unmatched(before, after) : StepMatch{};
  }
  // A step that only batches its launches has fewer of them too, but keeps its time on the GPU.
  if (launches && is_whole_multiple(with_ratio(*launches)) && is_about(time / *launches, 2) &&
      std::abs(std::log(time / *launches)) < std::abs(std::log(time)))
    return with_ratio(*launches);
  if (before.window.kernels > 0 && after.window.kernels > 0 &&
      is_about(static_cast<double>(new_report.totals.kernels) / static_cast<double>(old_report.totals.kernels),
               same_count)) {
    const double kernels = after.each(after.window.kernels) / before.each(before.window.kernels);
    return is_about(kernels, same_time) ? StepMatch{} : with_ratio(kernels);
  }
  if (is_about(time, same_time)) return {};
  if (const StepMatch match = with_ratio(before.steps / after.steps); same_time_in_all && is_whole_multiple(match))
    return match;
  return unmatched(before, after);
}

}  // namespace dispatchprobe::analysis

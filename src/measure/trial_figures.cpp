#include "measure/trial_figures.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <numeric>
#include <tuple>

#include "base/statistics.hpp"

namespace dispatchprobe::measure {
namespace {

template <typename Figure>
Nanos median_of(const std::vector<PassTimes>& passes, Figure figure) {
  std::vector<Nanos> values;
  values.reserve(passes.size());
  for (const PassTimes& pass : passes) values.push_back(std::invoke(figure, pass));
  return quantile(values, 0.5);
}

Nanos compared_time(const PassTimes& pass) { return std::max<Nanos>(1, pass.latency_ns.value_or(pass.pass_ns)); }

// How many of the sorted values can be dropped from each end while the rest still hold the true median with 95%
// confidence. This is the sign test's interval, which assumes nothing about the noise.
std::size_t values_outside_interval(std::size_t count) {
  double chance = std::pow(0.5, static_cast<double>(count));  // that exactly `dropped` values lie below the median
  double missed = 2 * chance;
  for (std::size_t dropped = 0;; ++dropped) {
    chance *= static_cast<double>(count - dropped) / static_cast<double>(dropped + 1);
    missed += 2 * chance;
    if (missed > 0.05) return dropped;
  }
}

// The sign test cannot reach 95% with so few values, so this takes their noise to be normal.
double student_margin(const std::vector<double>& values) {
  constexpr std::array factors{12.71, 4.30, 3.18, 2.78};  // for 2 to 5 values
  if (values.size() < 2 || values.size() - 2 >= factors.size()) return 0;
  const auto count = static_cast<double>(values.size());
  const double mean = std::accumulate(values.begin(), values.end(), 0.0) / count;
  double squares = 0;
  for (const double value : values) squares += (value - mean) * (value - mean);
  return factors.at(values.size() - 2) * std::sqrt(squares / (count - 1) / count);
}

}  // namespace

PassTimes median_times(const std::vector<PassTimes>& passes) {
  return {median_of(passes, &PassTimes::pass_ns), median_of(passes, &PassTimes::host_ns)};
}

void work_out_figures(Trial& trial, const std::vector<PassTimes>& passes, const Trial& baseline,
                      const std::vector<PassTimes>& baseline_passes) {
  trial.samples = static_cast<int>(passes.size());
  trial.pass_ns = median_of(passes, &PassTimes::pass_ns);
  trial.host_ns = median_of(passes, &PassTimes::host_ns);
  if (passes.front().latency_ns) trial.latency_ns = median_of(passes, compared_time);
  trial.urgent_jobs = passes.front().urgent_jobs;

  const Nanos before = median_of(baseline_passes, compared_time);
  const Nanos after = median_of(passes, compared_time);
  trial.speedup = static_cast<double>(before) / static_cast<double>(after);

  std::vector<double> ratios;
  ratios.reserve(passes.size());
  for (std::size_t round = 0; round < passes.size(); ++round) {
    ratios.push_back(static_cast<double>(compared_time(baseline_passes[round])) /
                     static_cast<double>(compared_time(passes[round])));
  }
  std::ranges::sort(ratios);
  const std::size_t outside = values_outside_interval(ratios.size());
  const double margin = student_margin(ratios);
  trial.low = std::min(std::max(0.0, trial.speedup - margin), ratios[outside]);
  trial.high = std::max(trial.speedup + margin, ratios[ratios.size() - 1 - outside]);

  if (!is_faster(trial)) return;
  const Nanos extra_setup = std::max<Nanos>(0, trial.setup_ns - baseline.setup_ns);
  trial.pays_after_passes = extra_setup / (before - after) + 1;
}

void rank_trials(std::vector<Trial>& trials) {
  std::stable_sort(trials.begin() + 1, trials.end(), [](const Trial& one, const Trial& other) {
    return std::tuple(one.skipped.has_value(), !one.verified, -one.speedup) <
           std::tuple(other.skipped.has_value(), !other.verified, -other.speedup);
  });
}

}  // namespace dispatchprobe::measure

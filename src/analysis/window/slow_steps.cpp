#include <algorithm>
#include <cstdlib>
#include <map>

#include "analysis/window/loops.hpp"

namespace dispatchprobe::analysis {
namespace {

constexpr std::size_t fewest_steps = 5;
constexpr std::size_t neighbours = 32;  // a step's like are those around it, as a loop may drift
constexpr double deviations = 5;        // where requests differ in size, twice the median is nothing special
constexpr double most_distances = 0.7;  // that must agree for a period
constexpr double merely_larger = 1.5;   // in time an operation, against the usual step
constexpr std::size_t fewest_periods = 2;

std::vector<SlowIteration> far_above_their_like(std::span<const Iteration> steps) {
  std::vector<SlowIteration> slow;
  std::vector<double> latencies;
  for (std::size_t first = 0; first < steps.size(); first += neighbours / 2) {
    const std::size_t from =
        std::min(first - std::min(first, neighbours / 4), steps.size() - std::min(steps.size(), neighbours));
    const auto around = steps.subspan(from, std::min(neighbours, steps.size()));
    const auto own = steps.subspan(first, std::min(neighbours / 2, steps.size() - first));
    if (std::ranges::all_of(own, [](const Iteration& step) { return step.span.length() < millisecond; })) continue;
    latencies.clear();
    for (const Iteration& step : around) latencies.push_back(static_cast<double>(step.span.length()));
    const Typical like = typical_of(latencies);
    const auto usual = static_cast<Nanos>(like.median);
    for (std::size_t index = 0; index < own.size(); ++index) {
      const Nanos latency = own[index].span.length();
      if (is_far_slower(latency, usual) && static_cast<double>(latency - usual) > deviations * like.deviation)
        slow.push_back({static_cast<Index>(first + index), latency - usual});
    }
  }
  return slow;
}

// A short delay may be the scheduler's, but not if it comes while another thread's step is slow.
void add_those_beside(std::span<const Iteration> steps, std::vector<SlowIteration>& slow) {
  std::map<Index, std::vector<Nanos>> latencies;
  for (const Iteration& step : steps) latencies[step.thread].push_back(step.span.length());
  std::map<Index, Nanos> usual_of_thread;
  for (auto& [thread, own] : latencies) usual_of_thread[thread] = quantile(own, 0.5);
  std::vector<SlowIteration> all;
  auto next = slow.begin();
  Nanos until = no_time;
  for (Index index = 0; index < steps.size(); ++index) {
    const Span span = steps[index].span;
    const Nanos excess = span.length() - usual_of_thread[steps[index].thread];
    if (next != slow.end() && next->index == index) {
      until = std::max(until, span.end);
      all.push_back(*next++);
    } else if (span.start < until && 2 * excess >= span.length() && excess < millisecond) {
      all.push_back({index, excess});
    }
  }
  slow = std::move(all);
}

// The usual distance, if most are within a tolerance of it.
Nanos common_distance(std::vector<Nanos> distances, double tolerance) {
  if (distances.size() < fewest_periods) return 0;
  const Nanos usual = quantile(distances, 0.5);
  const auto agreeing =
      std::ranges::count_if(distances, [&](Nanos each) { return std::abs(each - usual) <= scaled(usual, tolerance); });
  return share_of(agreeing, std::ssize(distances)) >= most_distances ? usual : 0;
}

}  // namespace

Rhythm rhythm_of(const Loop& loop, std::span<const SlowIteration> slow) {
  Rhythm rhythm;
  std::vector<Nanos> in_steps;
  std::vector<Nanos> in_time;
  Index opening = no_index;
  Index previous = no_index;
  Nanos until = no_time;
  for (const SlowIteration& each : slow) {
    const Span span = loop.steps[each.index].span;
    if (opening == no_index || (each.index != previous + 1 && span.start > until)) {
      ++rhythm.bursts;
      if (opening != no_index) in_steps.push_back(each.index - opening);
      if (opening != no_index) in_time.push_back(span.start - loop.steps[opening].span.start);
      opening = each.index;
    }
    previous = each.index;
    until = std::max(until, span.end);
  }
  const bool one_thread = !loop.by_thread || std::ranges::all_of(loop.steps, [&](const Iteration& step) {
    return step.thread == loop.steps.front().thread;
  });
  if (one_thread) rhythm.steps = static_cast<Index>(common_distance(std::move(in_steps), 0));
  rhythm.time = common_distance(std::move(in_time), 0.1);
  return rhythm;
}

std::vector<SlowIteration> find_slow_steps(const Loop& loop) {
  if (loop.steps.size() < fewest_steps) return {};
  std::vector<SlowIteration> slow = far_above_their_like(loop.steps);
  if (loop.by_thread && !slow.empty()) add_those_beside(loop.steps, slow);
  if (slow.empty() || rhythm_of(loop, slow).steps > 0) return slow;
  std::vector<Index> sizes;
  sizes.reserve(loop.steps.size());
  for (const Iteration& step : loop.steps) sizes.push_back(step.operations);
  const Index usual_size = quantile(sizes, 0.5);
  std::erase_if(slow, [&](const SlowIteration& each) {
    const Iteration& step = loop.steps[each.index];
    const Nanos latency = step.span.length();
    return share_of(latency, latency - each.excess) < merely_larger * share_of(step.operations, usual_size) &&
           step.operations > usual_size + usual_size / 2;
  });
  return slow;
}

}  // namespace dispatchprobe::analysis

#include <algorithm>
#include <map>
#include <numeric>

#include "workload/hazards.hpp"
#include "workload/strategies/shared.hpp"

namespace dispatchprobe::workload {
namespace {

// For each step, a number that it shares with all the steps that data ties it to, directly or not.
std::vector<std::size_t> dependent_groups(const Plan& plan, const Steps& steps) {
  std::vector<std::size_t> leader(steps.size());
  std::iota(leader.begin(), leader.end(), 0);
  const auto find = [&](std::size_t step) {
    while (leader[step] != step) step = leader[step] = leader[leader[step]];
    return step;
  };
  Hazards hazards;
  for (std::size_t step = 0; step < steps.size(); ++step) {
    hazards.add(step, accesses_of(plan, steps[step]),
                [&](std::size_t earlier, const Slice&) { leader[find(step)] = find(earlier); });
  }
  for (std::size_t step = 0; step < steps.size(); ++step) leader[step] = find(step);
  return leader;
}

}  // namespace

Rewrites rewrite_spread(const Plan& plan) {
  if (plan.threads.size() > 1 || streams_used(plan).size() != 1 ||
      !std::ranges::all_of(plan.threads[0], is_stream_work)) {
    return does_not_apply("the workload is not one thread's unbroken work in one stream");
  }
  Plan rewritten = plan;
  rewritten.streams.assign(default_connections, {});
  const std::vector<std::size_t> groups = dependent_groups(plan, plan.threads[0]);
  std::map<std::size_t, Index> streams;
  for (std::size_t step = 0; step < groups.size(); ++step) {
    const auto next_stream = static_cast<Index>(streams.size() % default_connections);
    rewritten.threads[0][step].stream = streams.try_emplace(groups[step], next_stream).first->second;
  }
  rewritten.streams.resize(std::min(streams.size(), rewritten.streams.size()));
  return if_changed(streams.size() > 1, std::move(rewritten), "every step depends on the others' data");
}

}  // namespace dispatchprobe::workload

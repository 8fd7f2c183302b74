#include <algorithm>
#include <utility>

#include "workload/hazards.hpp"
#include "workload/strategies/shared.hpp"

namespace dispatchprobe::workload {

// Host work that needs nothing from earlier steps moves to loader threads, as in a data loader with workers.
Rewrites rewrite_prefetch(const Plan& plan) {
  if (plan.threads.size() > 1) return does_not_apply("the workload has several threads already");
  Plan rewritten = plan;
  std::vector<Steps> loaders(loader_threads);
  std::size_t moved = 0;
  Hazards hazards;
  for (Step& step : rewritten.threads[0]) {
    const bool depends = hazards.add(plan, step);
    const auto* work = step.as<HostWork>();
    if (depends || work == nullptr || step.stream != no_index || work->writes.empty() ||
        work->duration < shortest_worth_prefetching) {
      continue;
    }
    const Index ready = add_event(rewritten, "input");
    Steps& loader = loaders[moved++ % loader_threads];
    loader.push_back(std::exchange(step, {no_index, Sync{ready}}));
    loader.push_back({no_index, RecordEvent{ready}});
  }
  loaders.resize(std::min(moved, loader_threads));
  rewritten.threads.insert(rewritten.threads.end(), loaders.begin(), loaders.end());
  return if_changed(moved > 1, std::move(rewritten), "the host prepares no inputs that could be made ahead");
}

}  // namespace dispatchprobe::workload

#include <utility>

#include "workload/loops/loop_rewrites.hpp"
#include "workload/strategies/shared.hpp"

namespace dispatchprobe::workload {

// The loaders work on the next turn's inputs, so nothing in this turn waits for them; the turn's end does.
Rewrites offload_host_work(const Plan& plan) {
  Plan rewritten = plan;
  Steps loader;
  for (Steps& steps : rewritten.threads) {
    for (Step& step : std::exchange(steps, {})) {
      const auto* work = step.as<HostWork>();
      if (work == nullptr || step.stream != no_index || work->duration < shortest_worth_prefetching) {
        steps.push_back(std::move(step));
      } else {
        loader.push_back({no_index, HostWork{.duration = work->duration / Nanos{loader_threads}}});
      }
    }
  }
  rewritten.threads.insert(rewritten.threads.end(), loader_threads, loader);
  return if_changed(!loader.empty(), std::move(rewritten), "the host does no long work between its calls");
}

Rewrites offload_callbacks(const Plan& plan) {
  Plan rewritten = plan;
  Steps helper;
  for (Steps& steps : rewritten.threads) {
    for (Step& step : steps) {
      if (step.stream == no_index || step.as<HostWork>() == nullptr) continue;
      const Index event = add_event(rewritten, "round");
      helper.push_back({no_index, Sync{event}});
      helper.push_back({no_index, std::exchange(step.action, RecordEvent{event})});
    }
  }
  rewritten.threads.push_back(helper);
  return if_changed(!helper.empty(), std::move(rewritten), "no stream holds a callback");
}

}  // namespace dispatchprobe::workload

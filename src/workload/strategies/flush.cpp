#include <map>

#include "workload/strategies/shared.hpp"

namespace dispatchprobe::workload {

// A query costs a call of its own, and on a batching driver a submission too, so only every few launches get one.
Rewrites rewrite_flush(const Plan& plan) {
  constexpr std::size_t launches_between = 8;
  Plan rewritten = plan;
  bool changed = false;
  for (Steps& steps : rewritten.threads) {
    Steps flushed;
    std::map<Index, std::size_t> launches;
    for (const Step& step : steps) {
      flushed.push_back(step);
      if (step.as<Kernel>() == nullptr || launches[step.stream]++ % launches_between != 0) continue;
      flushed.push_back({step.stream, Flush{}});
    }
    changed |= flushed.size() > steps.size() && steps.size() > launches_between;
    steps = std::move(flushed);
  }
  return if_changed(changed, std::move(rewritten), "too few launches are issued for a driver to batch");
}

}  // namespace dispatchprobe::workload

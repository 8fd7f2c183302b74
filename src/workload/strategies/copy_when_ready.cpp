#include <map>
#include <utility>

#include "workload/ordering.hpp"
#include "workload/strategies/shared.hpp"

namespace dispatchprobe::workload {
namespace {

bool copy_follows_kernel(const Step& previous, const Step& next) {
  return previous.as<Kernel>() != nullptr && next.as<Copy>() != nullptr;
}

}  // namespace

// A copy that is ready when it is queued cannot block the queue. The host goes round the streams, so that it waits
// for the oldest kernel while the others run.
Rewrites rewrite_copy_when_ready(const Plan& plan) {
  Plan rewritten = plan;
  take_turns(rewritten, copy_follows_kernel);
  bool changed = false;
  for (Steps& steps : rewritten.threads) {
    Steps held;
    std::map<Index, const Step*> latest;
    for (const Step& step : steps) {
      if (step.stream != no_index) {
        const Step* previous = std::exchange(latest[real_stream(plan, step.stream)], &step);
        if (previous != nullptr && copy_follows_kernel(*previous, step)) {
          held.push_back({step.stream, Sync{}});
          changed = true;
        }
      }
      held.push_back(step);
    }
    steps = std::move(held);
  }
  return if_changed(changed && streams_used(plan).size() > 1, std::move(rewritten),
                    "no copy waits for a kernel while other streams have work");
}

}  // namespace dispatchprobe::workload

#include "workload/strategies/shared.hpp"

namespace dispatchprobe::workload {

Rewrites rewrite_device_launch(const Plan& plan) {
  Plan rewritten = plan;
  const bool changed = reschedule(rewritten, Schedule::device_launch);
  return if_changed(changed, std::move(rewritten), "no kernel has work of uneven or unknown size");
}

}  // namespace dispatchprobe::workload

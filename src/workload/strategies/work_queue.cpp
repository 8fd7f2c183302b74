#include "workload/strategies/shared.hpp"

namespace dispatchprobe::workload {

Rewrites rewrite_work_queue(const Plan& plan) {
  Plan rewritten = plan;
  const bool changed = reschedule(rewritten, Schedule::work_queue);
  return if_changed(changed, std::move(rewritten), "no kernel has work of uneven or unknown size");
}

}  // namespace dispatchprobe::workload

#include <algorithm>

#include "workload/strategies/shared.hpp"

namespace dispatchprobe::workload {

Rewrites rewrite_non_blocking(const Plan& plan) {
  const auto count = [&](StreamKind kind) { return std::ranges::count(plan.streams, kind, &PlanStream::kind); };
  const bool tied = count(StreamKind::legacy) > 0 || count(StreamKind::per_thread) > 1;
  Plan rewritten = plan;
  for (PlanStream& stream : rewritten.streams) stream.kind = StreamKind::non_blocking;
  return if_changed(tied && plan.streams.size() > 1, std::move(rewritten),
                    "no default stream ties the streams together");
}

}  // namespace dispatchprobe::workload

#include "workload/loops/loop_rewrites.hpp"

#include <algorithm>
#include <map>

#include "workload/strategies/shared.hpp"

namespace dispatchprobe::workload {
namespace {

struct WorkDone {
  std::vector<std::uint32_t> kernels;
  std::map<CopyDirection, std::uint64_t> bytes;

  bool operator==(const WorkDone&) const = default;
};

WorkDone work_done_by(const Plan& plan) {
  WorkDone work;
  for_each_kernel(plan, [&](const Kernel& kernel) {
    if (kernel.tag != 0) work.kernels.push_back(kernel.tag);
  });
  std::ranges::sort(work.kernels);
  const auto count = [&](const Copy& copy) {
    const CopyDirection direction = direction_of(plan, copy);
    if (direction == CopyDirection::to_device || direction == CopyDirection::to_host)
      work.bytes[direction] += copy.from.bytes;
  };
  for_each_action<Copy>(plan, count);
  for_each_action<CopyBatch>(plan, [&](const CopyBatch& batch) { std::ranges::for_each(batch.copies, count); });
  return work;
}

}  // namespace

Rewrites captured_stretches(const Plan& plan) { return graph_stretches(plan, GraphBuild::captured); }
Rewrites built_stretches(const Plan& plan) { return graph_stretches(plan, GraphBuild::manual); }

Rewrites stretches_started_early(const Plan& plan) {
  Plan early = plan;
  return start_kernels_early(early) ? captured_stretches(early) : does_not_apply("there is no chain of kernels");
}

Plan without_waits_between_copies(Plan plan) {
  for (Steps& steps : plan.threads) {
    Steps kept;
    for (std::size_t place = 0; place < steps.size(); ++place) {
      const auto copies = [&](std::size_t other) {
        return other < steps.size() && steps[other].stream == steps[place].stream ? steps[other].as<Copy>() : nullptr;
      };
      const Copy* before = copies(place - 1);
      const Copy* after = copies(place + 1);
      const bool between = steps[place].as<Sync>() != nullptr && before != nullptr && after != nullptr &&
                           before->to.buffer == after->to.buffer && before->to.end() <= after->to.offset;
      if (!between) kept.push_back(steps[place]);
    }
    steps = std::move(kept);
  }
  return plan;
}

bool does_the_same_work(const Plan& plan, const Plan& rewritten) {
  return work_done_by(plan) == work_done_by(rewritten);
}

}  // namespace dispatchprobe::workload

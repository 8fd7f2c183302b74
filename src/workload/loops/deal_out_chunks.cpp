#include <algorithm>
#include <map>

#include "workload/loops/loop_rewrites.hpp"
#include "workload/strategies/shared.hpp"

namespace dispatchprobe::workload {
namespace {

bool is_bulk_copy(const Plan& plan, const Step& step, CopyDirection direction) {
  constexpr std::uint64_t smallest_chunk = 4 * kibibyte;  // less is a flag or a result, which the next step needs
  const auto* copy = step.as<Copy>();
  return copy != nullptr && direction_of(plan, *copy) == direction && copy->from.bytes >= smallest_chunk;
}

bool can_change_streams(const Step& step) {
  const bool on_host = step.stream == no_index && step.as<HostWork>() != nullptr;
  return on_host || step.as<Kernel>() != nullptr || step.as<Copy>() != nullptr || step.as<Memset>() != nullptr ||
         (step.as<Sync>() != nullptr && awaited_event(step) == no_index);
}

}  // namespace

// A chunk is an upload, the kernels after it and their download. The next goes to the next stream and its buffers.
Rewrites deal_out_chunks(const Plan& plan) {
  if (plan.threads.size() > 1 || streams_used(plan).size() != 1 ||
      !std::ranges::all_of(plan.threads[0], can_change_streams)) {
    return does_not_apply("the work is not one thread's kernels and copies in one stream");
  }
  Plan rewritten = plan;
  std::size_t chunks = 1;
  bool has_kernel = false;
  bool downloaded = false;
  std::map<std::pair<Index, Index>, Index> buffers;
  for (Step& step : rewritten.threads[0]) {
    auto* kernel = step.as<Kernel>();
    if (has_kernel && (is_bulk_copy(plan, step, CopyDirection::to_device) || (kernel != nullptr && downloaded))) {
      ++chunks;
      has_kernel = downloaded = false;
    }
    has_kernel |= kernel != nullptr;
    downloaded |= has_kernel && is_bulk_copy(plan, step, CopyDirection::to_host);

    const auto stream = static_cast<Index>((chunks - 1) % default_connections);
    step.stream = is_stream_work(step) ? stream : no_index;
    const auto make_own = [&](Slice& slice) {
      if (stream == 0) return;
      const auto [entry, is_new] = buffers.try_emplace({slice.buffer, stream});
      if (is_new) entry->second = add_buffer(rewritten, plan.buffers[slice.buffer]);
      slice.buffer = entry->second;
    };
    if (kernel != nullptr) std::ranges::for_each(kernel->writes, make_own);
    if (auto* memset = step.as<Memset>()) make_own(memset->target);
    if (auto* copy = step.as<Copy>()) {
      make_own(copy->from);
      make_own(copy->to);
    }
  }
  rewritten.streams.assign(std::min<std::size_t>(chunks, default_connections), {});
  return if_changed(chunks > 1, std::move(rewritten), "the work has no pieces with copies of their own");
}

}  // namespace dispatchprobe::workload

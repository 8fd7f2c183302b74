#include "workload/strategies/strategies.hpp"

#include <fmt/core.h>

#include <array>

#include "workload/named_rows.hpp"
#include "workload/validation.hpp"

namespace dispatchprobe::workload {

// Each is defined in the file of its name.
Rewrites rewrite_rotate(const Plan& plan);
Rewrites rewrite_breadth(const Plan& plan);
Rewrites rewrite_copy_when_ready(const Plan& plan);
Rewrites rewrite_connections(const Plan& plan);
Rewrites rewrite_non_blocking(const Plan& plan);
Rewrites rewrite_spread(const Plan& plan);
Rewrites rewrite_pin(const Plan& plan);
Rewrites rewrite_coalesce(const Plan& plan);
Rewrites rewrite_gather(const Plan& plan);
Rewrites rewrite_batch_copy(const Plan& plan);
Rewrites rewrite_zero_copy(const Plan& plan);
Rewrites rewrite_chunk(const Plan& plan);
Rewrites rewrite_graph(const Plan& plan);
Rewrites rewrite_graph_manual(const Plan& plan);
Rewrites rewrite_graph_update(const Plan& plan);
Rewrites rewrite_plain_launches(const Plan& plan);
Rewrites rewrite_graph_conditional(const Plan& plan);
Rewrites rewrite_pdl(const Plan& plan);
Rewrites rewrite_graph_pdl(const Plan& plan);
Rewrites rewrite_fuse(const Plan& plan);
Rewrites rewrite_persistent(const Plan& plan);
Rewrites rewrite_tail_launch(const Plan& plan);
Rewrites rewrite_flush(const Plan& plan);
Rewrites rewrite_defer_sync(const Plan& plan);
Rewrites rewrite_pool(const Plan& plan);
Rewrites rewrite_events(const Plan& plan);
Rewrites rewrite_prefetch(const Plan& plan);
Rewrites rewrite_device_launch(const Plan& plan);
Rewrites rewrite_work_queue(const Plan& plan);
Rewrites rewrite_resize(const Plan& plan);

std::span<const Strategy> all_strategies() {
  static constexpr auto table = std::to_array<Strategy>({
      {"rotate", "issue each kernel, its copy back and the next upload together", rewrite_rotate},
      {"breadth", "issue one step to every stream, then the next", rewrite_breadth},
      {"copy-when-ready", "submit a copy only once its kernel has finished", rewrite_copy_when_ready},
      {"connections", "give each stream a hardware channel of its own", rewrite_connections},
      {"non-blocking", "use streams that the default stream does not order", rewrite_non_blocking},
      {"spread", "put independent work into separate streams", rewrite_spread},
      {"pin", "copy to and from pinned memory", rewrite_pin},
      {"coalesce", "pack many small copies into one", rewrite_coalesce},
      {"gather", "move many small pieces with one kernel", rewrite_gather},
      {"batch-copy", "hand many copies to the driver in one call", rewrite_batch_copy},
      {"zero-copy", "let kernels use pinned host memory in place", rewrite_zero_copy},
      {"chunk", "split bulk copies so that others can get in between", rewrite_chunk},
      {"graph", "capture the work once and replay it", rewrite_graph},
      {"graph-manual", "build the graph node by node and replay it", rewrite_graph_manual},
      {"graph-update", "change a graph's arguments instead of rebuilding it", rewrite_graph_update},
      {"plain-launches", "launch directly instead of rebuilding a graph", rewrite_plain_launches},
      {"graph-conditional", "let the GPU decide loops and branches, in a graph", rewrite_graph_conditional},
      {"pdl", "let each kernel start while the one before it ends", rewrite_pdl},
      {"graph-pdl", "replay a graph whose kernels start early", rewrite_graph_pdl},
      {"fuse", "run consecutive kernels as one", rewrite_fuse},
      {"persistent", "loop over the steps in one kernel, with a barrier between", rewrite_persistent},
      {"tail-launch", "let each kernel launch the next from the device", rewrite_tail_launch},
      {"flush", "query the stream after launching, so a batching driver submits", rewrite_flush},
      {"defer-sync", "issue the next work before waiting for the last", rewrite_defer_sync},
      {"pool", "allocate from a stream-ordered pool", rewrite_pool},
      {"events", "wait on events instead of putting callbacks in streams", rewrite_events},
      {"prefetch", "prepare inputs ahead on other threads", rewrite_prefetch},
      {"device-launch", "let the GPU launch work as it finds it", rewrite_device_launch},
      {"work-queue", "let resident blocks pull items from an atomic counter", rewrite_work_queue},
      {"resize", "change the grid, block, shared memory or work a thread", rewrite_resize},
  });
  return table;
}

const Strategy& strategy_named(std::string_view name) { return row_named(all_strategies(), name, "strategy"); }

Rewrites apply(const Strategy& strategy, const Plan& plan) {
  Rewrites rewrites = strategy.rewrite(plan);
  std::erase_if(rewrites.forms, [&](const Rewrite& form) {
    const auto flaw = find_flaw(form.plan);
    if (flaw) rewrites.why_not = fmt::format("once rewritten, the workload could not run: {}", flaw->message);
    return flaw.has_value();
  });
  if (!rewrites.forms.empty()) rewrites.why_not.clear();
  return rewrites;
}

}  // namespace dispatchprobe::workload

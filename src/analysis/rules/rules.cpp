#include "analysis/rules/rules.hpp"

#include <algorithm>

namespace dispatchprobe::analysis {

std::span<const Rule> rules() {
  using enum Area;
  static const std::vector<Rule> table{
      {"launch-bound",
       launch_gaps,
       "the GPU finishes each operation before the host has issued the next",
       {"graph", "graph-manual", "graph-pdl", "fuse", "persistent"}},
      {"kernel-gaps",
       launch_gaps,
       "work is queued in time, but the boundaries between dependent kernels add up",
       {"pdl", "graph", "graph-manual", "graph-pdl", "fuse", "persistent"}},
      {"sync-stall",
       launch_gaps,
       "the host keeps waiting for the GPU, which then waits for the host",
       {"defer-sync", "graph-conditional", "device-launch", "work-queue", "tail-launch"}},
      {"alloc-stall",
       launch_gaps,
       "allocating or releasing memory in the loop leaves the GPU with nothing to do",
       {"pool"}},
      {"host-stall", launch_gaps, "the GPU sits through long gaps while the host does other work", {"prefetch"}},
      {"callback-stall", launch_gaps, "a host function holds up the work behind it in its stream", {"events"}},
      {"graph-rebuild",
       launch_gaps,
       "a graph is captured or instantiated over and over",
       {"graph-update", "plain-launches"}},
      {"lazy-loading", launch_gaps, "a kernel's first launch loads its code inside the window", {"warm-up"}},
      {"driver-batching",
       launch_gaps,
       "the driver holds launches back and releases them in bursts",
       {"flush", "graph"}},
      {"gpu-shared", launch_gaps, "ready work waits out time slices with nothing of this process ahead of it", {}},
      {"copy-queue-blocking",
       copy_engines,
       "a ready copy is queued behind one that is not ready",
       {"rotate", "breadth", "connections", "copy-when-ready", "zero-copy"}},
      {"copy-contention",
       copy_engines,
       "a small, ready copy waits for a large one that is running",
       {"chunk", "zero-copy"}},
      {"pageable-copy", copy_engines, "copies of pageable memory block the host or prevent overlap", {"pin"}},
      {"small-copies",
       copy_engines,
       "each copy's fixed cost outweighs its bytes",
       {"coalesce", "gather", "batch-copy", "zero-copy"}},
      {"managed-migration", copy_engines, "managed memory moves on demand inside the window", {}},
      {"default-stream",
       copy_engines,
       "work in the legacy default stream makes the other streams take turns",
       {"non-blocking"}},
      {"stream-aliasing",
       copy_engines,
       "streams outnumber the hardware channels, so unrelated work shares a queue",
       {"connections", "breadth"}},
      {"single-stream", copy_engines, "copies and kernels that might overlap are all in one stream", {"spread"}},
      {"small-grid",
       occupancy,
       "kernels have too few blocks to fill the SMs, even with what runs beside them",
       {"resize", "spread", "fuse"}},
      {"low-occupancy", occupancy, "registers, shared memory or block size keep few warps resident", {"resize"}},
      {"partial-wave",
       occupancy,
       "a kernel's last wave of blocks leaves most of the GPU empty",
       {"resize", "work-queue"}},
      {"partial-warp", occupancy, "a block's size is no multiple of the warp's", {"resize", "work-queue"}},
      {"kernel-bound", kernels, "the time is in the kernels themselves, so dispatch is not the limit", {}},
  };
  return table;
}

const Rule* find_rule(std::string_view code) {
  const auto table = rules();
  const auto found = std::ranges::find(table, code, &Rule::code);
  return found == table.end() ? nullptr : &*found;
}

}  // namespace dispatchprobe::analysis

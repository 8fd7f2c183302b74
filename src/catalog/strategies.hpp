#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "catalog/fixes.hpp"
#include "model/machine.hpp"

namespace dispatchprobe {
struct Plan;
namespace workload {
struct Rewrites;
}

// Everything that the tool knows about each strategy. Its guide is the file of its name in guides/strategies.
namespace catalog {

// In the order of the table.
enum class StrategyId : std::uint8_t {
  rotate,
  breadth,
  copy_when_ready,
  connections,
  non_blocking,
  spread,
  pin,
  coalesce,
  gather,
  batch_copy,
  zero_copy,
  chunk,
  graph,
  graph_update,
  plain_launches,
  graph_conditional,
  pdl,
  graph_pdl,
  graph_manual,
  fuse,
  persistent,
  tail_launch,
  flush,
  defer_sync,
  pool,
  events,
  prefetch,
  device_launch,
  work_queue,
  resize,
  priority,
  offload,
  fixed_shapes,
  warm_up,
  mps,
  overlap_communication,
  prefetch_managed,
  release
};

// What to do. Where a framework's or HIP's is empty, CUDA's serves.
struct Advice {
  std::string_view cuda;
  std::string_view hip = {};  // where more differs than the calls' prefix
  std::string_view pytorch = {};
  std::string_view jax = {};
  std::string_view cupy = {};
  std::string_view numba = {};
  std::string_view compiled = {};  // these two go before PyTorch's
  std::string_view triton = {};
};

// The words that a program's author thinks in.
struct Dialect {
  std::string_view framework;  // as in Provenance
  Vendor vendor = Vendor::nvidia;
  bool compiled = false;  // by torch.compile
  bool triton = false;    // most kernels are the user's own, in Triton
};

using Rewriter = workload::Rewrites (*)(const Plan&);

// Two strategies of one family cure the same thing. The families can be applied one after the other, in this order.
enum class Family { memory, pool, small_copies, waits, callbacks, host, default_stream, order, rebuilds, launches };

struct Needs {
  bool repetition = false;
  bool own_kernels = false;  // and own launches, as a framework's user has neither
};

// A twin knows timing but no data. Where `run` keeps a dependency that a plan declares, a twin assumes there is none.
struct OnTwin {
  Rewriter rewrite = nullptr;  // null where it cannot be tried on one
  Family family = Family::launches;
  std::string_view condition = {};  // what the real program must allow, as a clause after "that"
  Needs needs = {};
};

struct Strategy {
  StrategyId id = {};
  std::string_view name;
  std::string_view summary;
  Advice advice;
  // None where it adds work or changes the kernels, which a replay cannot model. It then has no predicted gain.
  Fixes fixes = {};
  Rewriter rewrite = nullptr;  // null where `run` has no trial of it
  OnTwin twin = {};
};

std::span<const Strategy> all_strategies();
inline const Strategy& strategy_of(StrategyId id) { return all_strategies()[static_cast<std::size_t>(id)]; }
// Null for any other name, such as the baseline's.
const Strategy* find_strategy(std::string_view name);

// Those that `run` can time, and one of them by name. That throws BadInput with the nearest names.
std::span<const Strategy> run_strategies();
const Strategy& run_strategy_named(std::string_view name);

// By family. Within one, the earlier ask less of the program.
std::span<const Strategy> twin_strategies();

std::string advice_for(const Strategy& strategy, const Dialect& dialect);

}  // namespace catalog
}  // namespace dispatchprobe

#pragma once

#include <span>
#include <string_view>

#include "workload/strategies/strategies.hpp"

// The strategies for a plan that is one turn of a loop and knows timing but no data, as a twin does. Those that change
// what kernels do are not among them. Where `run` keeps a dependency that a plan declares, these assume there is none,
// and each says what it assumes.
namespace dispatchprobe::workload {

// Two strategies of one family cure the same thing, so only one of them is worth making.
enum class Family { waits, memory, pool, callbacks, host, default_stream, small_copies, order, rebuilds, launches };

struct Needs {
  bool repetition = false;
  bool own_kernels = false;  // and own launches, as a framework's user has neither
};

struct LoopStrategy {
  Strategy strategy;
  Family family = Family::launches;
  std::string_view condition;  // what the real program must allow, as a clause after "that"
  Needs needs;
};

// In an order in which they can be made one after the other.
std::span<const LoopStrategy> loop_strategies();

// Whether a rewrite runs the same kernels, and moves as many bytes each way between host and device.
bool does_the_same_work(const Plan& plan, const Plan& rewritten);

Rewrites graph_stretches(const Plan& plan, GraphBuild build);
Rewrites drop_host_waits(const Plan& plan);
Rewrites deal_out_chunks(const Plan& plan);
Rewrites offload_host_work(const Plan& plan);
Rewrites offload_callbacks(const Plan& plan);

}  // namespace dispatchprobe::workload

#pragma once

#include <cstddef>
#include <functional>
#include <set>
#include <string>

#include "model/plan.hpp"

// Ways of changing a plan that patterns and strategies share.
namespace dispatchprobe::workload {

// The name gains a number if it is taken.
Index add_buffer(Plan& plan, Buffer buffer);
Index add_event(Plan& plan, std::string name);
Index add_stream(Plan& plan, PlanStream stream = {});

// Adds the steps that make one stream's further work wait for another's so far.
void order_streams(Plan& plan, Steps& steps, Index first, Index then);

// Gives every kernel and piece of host work a tag of its own.
void tag_work(Plan& plan);

Slice whole_buffer(const Plan& plan, Index buffer);
Slice part_of(Index buffer, std::uint64_t part, std::uint64_t part_bytes);

// The real streams that these steps issue to.
std::set<Index> streams_used(const Plan& plan, const Steps& steps);
std::set<Index> streams_used(const Plan& plan);

// Whether the legacy default stream takes part in ordering the plan's other streams.
bool legacy_orders_others(const Plan& plan);

// Work that is only queued: a kernel, copy, memset or callback.
bool is_stream_work(const Step& step);

// Issues every stream's first turn, then every stream's second, and so on. Each stream keeps its own order, and
// nothing moves across a step that ties streams together. Returns whether the order changed.
using StartsTurn = std::function<bool(const Step& previous, const Step& next)>;
bool take_turns(Plan& plan, const StartsTurn& starts_turn);

bool issue_breadth_first(Plan& plan);
bool issue_rotated(Plan& plan);

// A run is steps that follow each other in one stream. Other streams' steps may lie between them.
struct RunRule {
  std::size_t shortest = 2;
  std::function<bool(const Step& step)> admits;
  std::function<bool(const Step& first, const Step& next)> continues;  // optional
  bool independent = false;                                            // no two of its steps may conflict
  std::function<Steps(Steps run)> replace;
};

// Returns how many runs were replaced. `replace` may add buffers to the plan.
std::size_t replace_runs(Plan& plan, const RunRule& rule);

}  // namespace dispatchprobe::workload

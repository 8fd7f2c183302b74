#pragma once

#include <functional>
#include <string>

#include "workload/editing.hpp"
#include "workload/strategies/rewrites.hpp"

// What several strategies have in common.
namespace dispatchprobe::workload {

// Below this, launching a graph costs about as much as the calls that it replaces.
inline constexpr std::size_t smallest_useful_graph = 5;

inline constexpr std::size_t loader_threads = 4;
inline constexpr Nanos shortest_worth_prefetching = 100 * microsecond;

Rewrites does_not_apply(std::string why_not);
Rewrites if_changed(bool changed, Plan plan, std::string why_not);

// Launched into the stream of the body's first step.
Step as_graph(Steps body, GraphBuild build);

// Each returns whether it changed the plan.
bool wrap_in_graphs(Plan& plan, GraphBuild build);
bool wrap_runs_in_graphs(Plan& plan, GraphBuild build);  // each of one stream
bool start_kernels_early(Plan& plan);
bool join_kernels(Plan& plan, Joining joining);
bool reschedule(Plan& plan, Schedule schedule);

// Replaces runs of small copies that go the same way between the same kinds of memory and do not overlap.
bool replace_small_copies(Plan& plan, const std::function<bool(const Copy&)>& admits,
                          const std::function<Steps(Index stream, std::vector<Copy>)>& replace);

enum class Implier { pageable_copy, release };
void drop_implied_syncs(Plan& plan, Implier implier);

bool is_pageable(const Plan& plan, const Copy& copy);

// A loop's body as kernels that do nothing once the loop is over, so that extra turns are harmless.
// Empty where the body cannot be put so.
Steps guarded_body(const Conditional& loop);

}  // namespace dispatchprobe::workload

#pragma once

#include <functional>
#include <string>

#include "workload/editing.hpp"
#include "workload/strategies/strategies.hpp"

// What several strategies have in common.
namespace dispatchprobe::workload {

Rewrites does_not_apply(std::string why_not);
Rewrites if_changed(bool changed, Plan plan, std::string why_not);

// Each returns whether it changed the plan.
bool wrap_in_graphs(Plan& plan, GraphBuild build);
bool start_kernels_early(Plan& plan);
bool join_kernels(Plan& plan, Joining joining);
bool reschedule(Plan& plan, Schedule schedule);

// Replaces runs of small copies that go the same way between the same kinds of memory and do not overlap.
bool replace_small_copies(Plan& plan, const std::function<bool(const Copy&)>& admits,
                          const std::function<Steps(Index stream, std::vector<Copy>)>& replace);

bool is_pageable(const Plan& plan, const Copy& copy);

// A loop's body as kernels that do nothing once the loop is over, so that extra turns are harmless.
// Empty where the body cannot be put so.
Steps guarded_body(const Conditional& loop);

}  // namespace dispatchprobe::workload

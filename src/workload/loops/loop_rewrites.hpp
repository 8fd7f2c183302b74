#pragma once

#include "workload/strategies/rewrites.hpp"

// The rewrites for a plan that is one step of a loop and knows timing but no data, as a twin does.
namespace dispatchprobe::workload {

// Whether a rewrite runs the same kernels, and moves as many bytes each way between host and device.
bool does_the_same_work(const Plan& plan, const Plan& rewritten);

Rewrites graph_stretches(const Plan& plan, GraphBuild build);
Rewrites captured_stretches(const Plan& plan);
Rewrites built_stretches(const Plan& plan);
Rewrites stretches_started_early(const Plan& plan);
Rewrites drop_host_waits(const Plan& plan);
Rewrites deal_out_chunks(const Plan& plan);
Rewrites offload_host_work(const Plan& plan);
Rewrites offload_callbacks(const Plan& plan);

// A program that waits after each small copy would wait once for the merged one.
Plan without_waits_between_copies(Plan plan);
template <Rewrites (*Merge)(const Plan&)>
Rewrites with_one_wait(const Plan& plan) {
  return Merge(without_waits_between_copies(plan));
}

}  // namespace dispatchprobe::workload

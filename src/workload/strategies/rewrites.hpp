#pragma once

#include <string>
#include <vector>

#include "model/plan.hpp"

namespace dispatchprobe::workload {

struct Rewrite {
  Plan plan;
  std::string variant;  // tells a strategy's forms apart, where it has several
};

struct Rewrites {
  std::vector<Rewrite> forms;
  std::string why_not;  // set when there are no forms
};

// A rewrite's forms of a sound plan, less any that would be unsound themselves.
Rewrites apply(Rewrites (*rewrite)(const Plan&), const Plan& plan);

// Each is defined in the file of its name, and described in catalog/strategies.cpp.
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
Rewrites rewrite_priority(const Plan& plan);

}  // namespace dispatchprobe::workload

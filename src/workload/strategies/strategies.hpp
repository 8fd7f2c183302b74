#pragma once

#include <span>
#include <string>
#include <string_view>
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

struct Strategy {
  std::string_view name;
  std::string_view summary;
  Rewrites (*rewrite)(const Plan&);
};

std::span<const Strategy> all_strategies();

// Throws BadInput with the nearest names.
const Strategy& strategy_named(std::string_view name);

// A strategy's forms of a sound plan, less any that would be unsound themselves.
Rewrites apply(const Strategy& strategy, const Plan& plan);

}  // namespace dispatchprobe::workload

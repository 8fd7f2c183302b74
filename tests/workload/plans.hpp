#pragma once

#include <string>

#include "base/error.hpp"
#include "catalog/strategies.hpp"
#include "workload/patterns/patterns.hpp"
#include "workload/strategies/rewrites.hpp"

namespace dispatchprobe::workload {

inline Plan pattern_plan(const std::string& pattern, const OptionValues& options = {}) {
  return build_plan(pattern_named(pattern), options);
}

template <typename Kind>
std::size_t count_of(const Plan& plan) {
  std::size_t count = 0;
  for_each_action<Kind>(plan, [&](const Kind&) { ++count; });
  return count;
}

// The message of the BadInput that it throws.
template <typename Attempt>
std::string refusal_of(const Attempt& attempt) {
  try {
    attempt();
  } catch (const BadInput& error) {
    return error.what();
  }
  return "it was accepted";
}

}  // namespace dispatchprobe::workload

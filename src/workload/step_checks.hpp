#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "model/plan.hpp"

namespace dispatchprobe::workload {

struct Flaw {
  std::uint32_t line = 0;  // of the step at fault, or 0
  std::string message;
};

// These two throw the Flaw that they find; find_flaw catches it.
void demand(bool holds, const Step& step, std::string_view message);
void check_step(const Plan& plan, const Step& step);

// Whether a step can be a node of a graph.
bool fits_in_graph(const Plan& plan, const Step& step);

bool touches_transient(const Plan& plan, const Step& step);

}  // namespace dispatchprobe::workload

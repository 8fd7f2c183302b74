#pragma once

#include <string_view>

#include "jobs/output.hpp"

namespace dispatchprobe::jobs {

// Prints the guide to a finding or a strategy, or for an empty name the decision guide. Throws BadInput.
void explain(std::string_view name, const Output& output);

void explain_all(const Output& output);

}  // namespace dispatchprobe::jobs

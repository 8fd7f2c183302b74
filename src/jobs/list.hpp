#pragma once

#include "jobs/output.hpp"

namespace dispatchprobe::jobs {

// The patterns with their options, the strategies and the finding codes.
void print_catalogue(const Output& output);

// The names in the product's tables, for a shell to complete.
std::vector<std::string> pattern_names();
std::vector<std::string> strategy_names();
std::vector<std::string> finding_codes();
std::vector<std::string> guide_names();

}  // namespace dispatchprobe::jobs

#pragma once

#include <string>
#include <vector>

// The names in the product's tables, for a shell to complete.
namespace dispatchprobe::jobs {

std::vector<std::string> pattern_names();
std::vector<std::string> strategy_names();
std::vector<std::string> finding_codes();
std::vector<std::string> guide_names();

}  // namespace dispatchprobe::jobs

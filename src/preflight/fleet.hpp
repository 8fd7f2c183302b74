#pragma once

#include <optional>
#include <string>
#include <vector>

#include "model/fleet.hpp"

namespace dispatchprobe::preflight {

struct FiledResult {
  std::string file;
  CheckResult result;
};

struct FleetRules {
  std::vector<std::string> expected_nodes;
  std::optional<Nanos> max_age;
  std::int64_t now = 0;  // seconds since 1970
  bool strict = false;
};

// `unreadable` are the files that gave no result.
Fleet review_fleet(std::vector<FiledResult> results, std::vector<FleetTrouble> unreadable, const FleetRules& rules);

}  // namespace dispatchprobe::preflight

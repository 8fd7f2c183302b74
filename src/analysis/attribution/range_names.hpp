#pragma once

#include <map>
#include <string>
#include <vector>

#include "analysis/window/loops.hpp"

namespace dispatchprobe::analysis {

// "step 1" and "step 2" are one range, but "layer 1" and "layer 2", which recur, are two.
struct RangeNames {
  explicit RangeNames(const Trace& trace) : alias(trace.names.size()) {
    std::vector<std::uint32_t> uses(trace.names.size());
    for (const Range& range : trace.ranges) ++uses[range.name];
    std::map<std::string, NameId> first_of_pattern;
    for (NameId name = 0; name < alias.size(); ++name) {
      alias[name] = name;
      if (uses[name] != 1) continue;
      const auto [first, is_new] = first_of_pattern.try_emplace(without_numbers(trace.names[name]), name);
      alias[name] = first->second;
      if (!is_new) patterns.try_emplace(first->second, first->first);
    }
  }

  std::vector<NameId> alias;
  std::map<NameId, std::string> patterns;  // for the names that others were merged under
};

}  // namespace dispatchprobe::analysis

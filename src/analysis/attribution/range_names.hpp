#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "analysis/intervals.hpp"
#include "model/trace.hpp"

namespace dispatchprobe::analysis {

// "Step 10 to 20" and "Step 20 to 30" are both "Step # to #". Digits inside a word, as in AllToAll4D, are kept.
std::string without_numbers(std::string_view name);

// For each name of an annotation: that pattern where other annotations share it, and else the name, as "resnet50".
std::vector<std::string> annotation_labels(const Trace& trace);

// "step 1" and "step 2" are one range, but "layer 1" and "layer 2", which recur, are two.
struct RangeNames {
  explicit RangeNames(const Trace& trace);

  std::vector<NameId> alias;
  std::map<NameId, std::string> patterns;  // for the names that others were merged under
};

// By thread: when it was in a range that says that it compiles.
std::map<Index, Coverage> time_in_compilers(const Trace& trace);

}  // namespace dispatchprobe::analysis

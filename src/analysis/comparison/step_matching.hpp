#pragma once

#include <string>

#include "model/comparison.hpp"

namespace dispatchprobe::analysis {

inline constexpr double same_count = 1.05;  // a window's edges may cut a step's kernels off
inline constexpr double same_steps = 1.15;  // each side drops a start-up of its own

inline bool is_about(double ratio, double factor) { return ratio <= factor && ratio * factor >= 1; }

struct StepMatch {
  Sides<double> together{1, 1};  // how many of each side's own steps make one step of the comparison
  std::string mismatch;          // why there is no match, with the next step; empty where there is one
};

// Each report must have a window. Work that does not repeat counts as one step.
StepMatch match_steps(const Report& before, const Report& after);

}  // namespace dispatchprobe::analysis

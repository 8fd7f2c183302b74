#pragma once

#include "model/comparison.hpp"

namespace dispatchprobe::analysis {

// Throws BadInput unless each report has a window or a timed baseline.
Comparison compare(const Sides<std::string>& files, const Report& before, const Report& after);

}  // namespace dispatchprobe::analysis

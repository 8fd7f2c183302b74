#pragma once

#include <vector>

namespace dispatchprobe::preflight {

// The value that this share of them lies at or below. There must be at least one.
double percentile(std::vector<double> values, double share);

// A centre and a spread that a few wild values do not move.
struct Typical {
  double median = 0;
  double deviation = 0;  // the median absolute deviation, scaled to equal a normal distribution's standard one
};

Typical typical_of(std::vector<double> values);

}  // namespace dispatchprobe::preflight

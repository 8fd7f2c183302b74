#pragma once

#include <vector>

namespace dispatchprobe::preflight {

// A centre and a spread that a few wild values do not move.
struct Typical {
  double median = 0;
  double deviation = 0;  // the median absolute deviation, scaled to equal a normal distribution's standard one
};

Typical typical_of(std::vector<double> values);

}  // namespace dispatchprobe::preflight

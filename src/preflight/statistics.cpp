#include "preflight/statistics.hpp"

#include <cmath>

#include "model/quantile.hpp"

namespace dispatchprobe::preflight {

Typical typical_of(std::vector<double> values) {
  constexpr double to_standard_deviation = 1.4826;
  const double median = quantile(values, 0.5);
  for (double& value : values) value = std::abs(value - median);
  return {median, to_standard_deviation * quantile(values, 0.5)};
}

}  // namespace dispatchprobe::preflight

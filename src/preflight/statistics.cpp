#include "preflight/statistics.hpp"

#include <algorithm>
#include <cmath>

namespace dispatchprobe::preflight {

double percentile(std::vector<double> values, double share) {
  const auto chosen = values.begin() + std::lround(share * static_cast<double>(values.size() - 1));
  std::ranges::nth_element(values, chosen);
  return *chosen;
}

Typical typical_of(std::vector<double> values) {
  constexpr double to_standard_deviation = 1.4826;
  const double median = percentile(values, 0.5);
  for (double& value : values) value = std::abs(value - median);
  return {median, to_standard_deviation * percentile(std::move(values), 0.5)};
}

}  // namespace dispatchprobe::preflight

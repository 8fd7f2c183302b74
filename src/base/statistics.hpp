#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <ranges>
#include <vector>

namespace dispatchprobe {

// Always one of the values: the lower of the two nearest. Reorders `values`, which must not be empty.
template <std::ranges::random_access_range Values>
std::ranges::range_value_t<Values> quantile(Values&& values, double fraction) {
  const auto place = values.begin() + static_cast<std::ptrdiff_t>(fraction * static_cast<double>(values.size() - 1));
  std::ranges::nth_element(values, place);
  return *place;
}

// By nearest rank: the least value that `percent` of them do not exceed. Reorders `values`, which must not be empty.
template <std::ranges::random_access_range Values>
std::ranges::range_value_t<Values> percentile(Values&& values, int percent) {
  const auto place = values.begin() + (std::ssize(values) * percent + 99) / 100 - 1;
  std::ranges::nth_element(values, place);
  return *place;
}

// A centre and a spread that a few wild values do not move.
struct Typical {
  double median = 0;
  double deviation = 0;  // the median absolute deviation, scaled to equal a normal distribution's standard one
};

inline Typical typical_of(std::vector<double> values) {
  constexpr double to_standard_deviation = 1.4826;
  const double median = quantile(values, 0.5);
  for (double& value : values) value = std::abs(value - median);
  return {median, to_standard_deviation * quantile(values, 0.5)};
}

}  // namespace dispatchprobe

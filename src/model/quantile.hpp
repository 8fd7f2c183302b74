#pragma once

#include <algorithm>
#include <cstddef>
#include <ranges>

namespace dispatchprobe {

// Always one of the values: the lower of the two nearest. Reorders `values`, which must not be empty.
template <std::ranges::random_access_range Values>
std::ranges::range_value_t<Values> quantile(Values&& values, double fraction) {
  const auto place = values.begin() + static_cast<std::ptrdiff_t>(fraction * static_cast<double>(values.size() - 1));
  std::ranges::nth_element(values, place);
  return *place;
}

}  // namespace dispatchprobe

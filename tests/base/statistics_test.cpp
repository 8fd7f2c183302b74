#include "base/statistics.hpp"

#include <gtest/gtest.h>

#include <numeric>

namespace dispatchprobe {
namespace {

int p99_of_one_to(std::size_t last) {
  std::vector<int> values(last);
  std::iota(values.rbegin(), values.rend(), 1);
  return percentile(values, 99);
}

TEST(Statistics, AP99LeavesOutOneValueOfEachFullHundred) {
  EXPECT_EQ(p99_of_one_to(1), 1);
  EXPECT_EQ(p99_of_one_to(99), 99);
  EXPECT_EQ(p99_of_one_to(100), 99);
  EXPECT_EQ(p99_of_one_to(250), 248);
}

}  // namespace
}  // namespace dispatchprobe

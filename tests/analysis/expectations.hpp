#pragma once

#include <gmock/gmock.h>

#include "analysis/program.hpp"

namespace dispatchprobe::test {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

inline void repeat(int count, const std::function<void(Index)>& body) {
  for (int index = 0; index < count; ++index) body(static_cast<Index>(index));
}

inline double per_iteration(const Report& report, Nanos time) {
  return static_cast<double>(time) / static_cast<double>(report.windows.at(0).iterations.value());
}

// The faulty program gets this problem first, with about the fixed one's time as its prediction. The fixed one does
// not get the finding at all. Returns the finding.
inline Finding expect_cured(std::string_view code, const Program& faulty, const Program& fixed,
                            double tolerance = 0.1) {
  const Report report = faulty.report();
  EXPECT_EQ(find(fixed.report(), code), nullptr) << "the fixed program";
  EXPECT_NEAR(report.windows.at(0).replay_error.value(), 0, 0.03);
  EXPECT_LT(booked(report, Cause::unexplained), 0.05);
  Finding first = report.findings.at(0);
  EXPECT_EQ(first.code, code);
  EXPECT_EQ(first.level, Level::problem);
  EXPECT_EQ(first.basis, Basis::predicted);
  EXPECT_NEAR(per_iteration(report, first.after_ns.value()) / static_cast<double>(fixed.pass_time()), 1, tolerance);
  EXPECT_THAT(first.advice, Not(IsEmpty()));
  EXPECT_LE(number(first, "start_ns"), number(first, "end_ns"));
  return first;
}

}  // namespace dispatchprobe::test

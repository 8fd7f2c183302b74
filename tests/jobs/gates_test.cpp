#include "jobs/gates.hpp"

#include <gtest/gtest.h>

#include "base/error.hpp"

namespace dispatchprobe::jobs {
namespace {

TEST(Gates, SeeAProblemInAPhaseThatIsNotDescribed) {
  Report report;
  report.windows.emplace_back();
  report.phases = {{.described = true}, {}};
  EXPECT_NO_THROW(enforce_fail_on({"problem"}, report));
  report.phases.back().problem = PhaseProblem{.code = "pageable-copy"};
  EXPECT_THROW(enforce_fail_on({"problem"}, report), Failure);
  EXPECT_THROW(enforce_fail_on({"pageable-copy"}, report), Failure);
  EXPECT_NO_THROW(enforce_fail_on({"sync-stall"}, report));
}

TEST(Gates, SeeAnotherLoopThatGotSlower) {
  const Comparison comparison{.untraced_ns = {100, 100}, .loops_ns = Sides<Nanos>{1000, 1300}};
  EXPECT_THROW(enforce_fail_slower(29, comparison), Failure);
  EXPECT_NO_THROW(enforce_fail_slower(31, comparison));
}

}  // namespace
}  // namespace dispatchprobe::jobs

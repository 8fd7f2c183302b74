// Here, and not in tests/cli, so that it runs on Windows too.
#include <gmock/gmock.h>

#include "support/product.hpp"

namespace dispatchprobe::test {
namespace {

TEST(CommandLine, TakesAWordWithALeadingSlashForAPath) {
  for (const char* path : {"/no/such/run.dprobe", "/format"}) {
    const Outcome outcome = run_product({"analyze", path});
    EXPECT_EQ(outcome.status, 2) << outcome;
    EXPECT_THAT(outcome.errors, testing::HasSubstr("cannot be opened"));
  }
}

}  // namespace
}  // namespace dispatchprobe::test

#include <gmock/gmock.h>

#include <dispatchprobe/dispatchprobe.hpp>
#include <future>

#include "support/places.hpp"
#include "support/product.hpp"

namespace dispatchprobe::v1 {
namespace {

std::filesystem::path api_sample() { return test::fixture("formats/kineto.json"); }

TEST(PublicApi, GivesTheReportOfTheCommand) {
  const Report report = analyze(api_sample());
  EXPECT_EQ(report.totals.kernels, 2U);
  EXPECT_EQ(report.totals.copies, 1U);
  EXPECT_EQ(report.totals.busy_ns, 115'250);
  EXPECT_EQ(report.json, test::run_product({"analyze", api_sample().string(), "--format", "json"}).output);
  EXPECT_EQ(report.text, test::run_product({"analyze", api_sample().string()}).output);
}

TEST(PublicApi, TheLedgerSumsToTheChosenWindow) {
  const Report report = analyze(api_sample(), {.whole = true});
  ASSERT_TRUE(report.window);
  std::int64_t sum = 0;
  for (const LedgerEntry& entry : report.ledger) sum += entry.ns;
  EXPECT_EQ(sum, report.window->end_ns - report.window->start_ns);
  EXPECT_THAT(report.ledger, testing::Contains(testing::Field(&LedgerEntry::cause, "kernel")));
}

TEST(PublicApi, ThrowsItsOwnError) {
  EXPECT_THROW(analyze(test::fixture("formats/absent.json")), Error);
  EXPECT_THROW(analyze(test::fixture("formats/nsight.sql")), Error);
  EXPECT_THROW(analyze(api_sample(), {.range = "no such range"}), Error);
  EXPECT_THROW(analyze(api_sample(), {.from_ns = 0, .whole = true}), Error);
}

TEST(PublicApi, ThreadsGetTheSameReport) {
  auto other = std::async(std::launch::async, [] { return analyze(api_sample()).json; });
  const std::string own = analyze(api_sample()).json;
  EXPECT_EQ(own, other.get());
}

}  // namespace
}  // namespace dispatchprobe::v1

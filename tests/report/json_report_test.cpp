#include "report/json_report.hpp"

#include <gtest/gtest.h>

#include <nlohmann/json.hpp>

#include "report/sample_report.hpp"

namespace dispatchprobe::report {
namespace {

nlohmann::json parsed(const Report& report) { return nlohmann::json::parse(render_json(report)); }

TEST(JsonReport, GivesTheWindowLedgerAndFindings) {
  const auto json = parsed(test::launch_bound_report());
  EXPECT_EQ(json.at("schema"), "dispatchprobe.report/1");
  EXPECT_EQ(json.at("machine").at("driver_model"), "linux");
  EXPECT_EQ(json.at("window").at("untraced_ns"), 80 * millisecond);
  EXPECT_EQ(json.at("windows").at(0), json.at("window"));
  EXPECT_EQ(json.at("ledger").at(1).dump(), R"({"cause":"launch","ns":60000000})");
  EXPECT_EQ(json.at("findings").at(0).at("evidence").dump(), R"({"median_gap_ns":6000})");
}

TEST(JsonReport, WritesWhatIsUnknownAsNull) {
  const auto json = parsed(test::fixed_report());
  for (const char* field : {"cost_ns", "after_ns", "speedup", "strategy"}) {
    EXPECT_TRUE(json.at("findings").at(0).at(field).is_null()) << field;
  }
  EXPECT_TRUE(json.at("machine").at("os").is_null());
  EXPECT_TRUE(json.at("machine").at("gpus").at(0).at("sm_count").is_null());
  EXPECT_TRUE(parsed({}).at("window").is_null());
  EXPECT_EQ(parsed({}).at("ledger").dump(), "[]");
}

TEST(JsonReport, GivesASkippedTrialItsReasonInPlaceOfFigures) {
  const auto trials = parsed(test::with_trials({}, {{.strategy = "pdl", .skipped = "too old"}})).at("trials");
  EXPECT_EQ(trials.at(0).at("pass_ns"), 8 * millisecond);
  EXPECT_FALSE(trials.at(0).contains("skipped"));
  EXPECT_EQ(trials.at(1).dump(), R"({"skipped":"too old","strategy":"pdl","variant":null})");
}

TEST(JsonReport, StaysValidWhateverANameHolds) {
  EXPECT_EQ(parsed({.provenance = {.title = "a\"b\\\xFF"}}).at("source").at("title"), "a\"b\\\uFFFD");
}

}  // namespace
}  // namespace dispatchprobe::report

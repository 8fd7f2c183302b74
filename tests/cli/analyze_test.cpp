#include <gmock/gmock.h>

#include "cli/workspace.hpp"

namespace dispatchprobe::test {
namespace {

using testing::HasSubstr;
using Analyze = Workspace;

TEST_F(Analyze, ReportsAProblemOnStandardOutputAndStillSucceeds) {
  const Outcome outcome = run_product({"analyze", write("my trace.json", starved_chain)});
  EXPECT_EQ(outcome.status, 0);
  EXPECT_THAT(outcome.output, HasSubstr("problem  launch-bound"));
  EXPECT_THAT(outcome.output, testing::Not(HasSubstr("\x1b")));
  EXPECT_EQ(outcome.errors, "");
}

TEST_F(Analyze, FailsTheGateOnlyOnWhatItNames) {
  const std::string starved = write("starved.json", starved_chain);
  EXPECT_TRUE(ends_with(1, "found launch-bound", {"analyze", starved, "--fail-on", "problem"}));
  EXPECT_TRUE(ends_with(1, "found launch-bound", {"analyze", starved, "--fail-on", "hint"}));
  EXPECT_TRUE(ends_with(1, "found launch-bound", {"analyze", starved, "--fail-on", "small-copies, launch-bound"}));
  EXPECT_TRUE(ends_with(0, "", {"analyze", starved, "--fail-on", "small-copies"}));
  EXPECT_TRUE(ends_with(0, "", {"analyze", write("healthy.json", healthy_chain), "--fail-on", "hint"}));
}

TEST_F(Analyze, WritesItsWholeReportBeforeAGateFails) {
  const Outcome outcome =
      run_product({"analyze", write("a.json", starved_chain), "--fail-on=problem", "--format=json"});
  EXPECT_EQ(outcome.status, 1);
  EXPECT_EQ(nlohmann::json::parse(outcome.output).at("totals").at("kernels"), 160);
}

TEST_F(Analyze, LetsNoEmptyRecordingPassAGate) {
  const std::string empty = write("empty.json", Chain{.kernels_a_step = 0});
  EXPECT_THAT(run_product({"analyze", empty}).output, HasSubstr("no GPU work"));
  EXPECT_TRUE(ends_with(0, "", {"analyze", empty}));
  EXPECT_TRUE(ends_with(1, "no GPU work", {"analyze", empty, "--fail-on", "problem"}));
}

TEST_F(Analyze, TakesTheWindowFromItsOptions) {
  const std::string file = write("a.json", healthy_chain);
  EXPECT_THAT(json_from({"analyze", file, "--range", "step"}).at("window").at("chosen_by").dump(), HasSubstr("step"));
  const auto window = json_from({"analyze", file, "--from", "50ms", "--to", "0.1s"}).at("window");
  EXPECT_NEAR(window.at("start_ns").get<double>(), 50e6, 2.1e6);
  EXPECT_NEAR(window.at("end_ns").get<double>(), 100e6, 2.1e6);
  EXPECT_GE(json_from({"analyze", file, "--whole"}).at("window").at("busy_ns"), 320'000'000);
}

TEST_F(Analyze, RefusesBadArgumentsWithTheCause) {
  const std::string file = write("a.json", healthy_chain);
  EXPECT_TRUE(ends_with(2, "FILE", {"analyze"}));
  EXPECT_TRUE(ends_with(2, "absent.json", {"analyze", file, path("absent.json")}));
  EXPECT_TRUE(ends_with(2, "notes.txt", {"analyze", write("notes.txt", "no trace")}));
  EXPECT_TRUE(ends_with(2, "Did you mean 'json'", {"analyze", file, "--format", "jsno"}));
  EXPECT_TRUE(ends_with(2, "no format 'csv'", {"analyze", file, "--format", "csv"}));
  EXPECT_TRUE(ends_with(2, "Did you mean 'problem'", {"analyze", file, "--fail-on", "problems"}));
  EXPECT_TRUE(ends_with(2, "--fail-on", {"analyze", file, "--fail-on", ""}));
  EXPECT_TRUE(ends_with(2, "in one way", {"analyze", file, "--whole", "--range", "step"}));
  EXPECT_TRUE(ends_with(2, "in one way", {"analyze", file, "--whole", "--phase", "1s"}));
  EXPECT_TRUE(ends_with(2, "later than --from", {"analyze", file, "--from", "2s", "--to", "1s"}));
  EXPECT_TRUE(ends_with(2, "--from: '5' is not a time", {"analyze", file, "--from", "5"}));
  EXPECT_TRUE(ends_with(2, "stpe", {"analyze", file, "--range", "stpe"}));
}

class Ranks : public Workspace {
 protected:
  Ranks() {
    write("job/a.json", Chain{.kernel_us = 2000, .launch_every_us = 12, .rank = 1});
    write("job/b.json", Chain{.kernel_us = 2, .launch_every_us = 12, .rank = 0});
    write("job/README.md", "no trace");
  }
};

TEST_F(Ranks, MakeOneReportOnTheBusiestWithARowEach) {
  const auto json = json_from({"analyze", path("job")});
  EXPECT_EQ(json.at("totals").at("kernels"), 320);
  EXPECT_EQ(json.at("windows").size(), 2U);
  ASSERT_EQ(json.at("ranks").size(), 2U);
  EXPECT_EQ(json.at("ranks").at(0).at("file"), "b.json");
  EXPECT_EQ(json.at("ranks").at(1).at("window"), json.at("window"));
  EXPECT_EQ(json, json_from({"analyze", path("job/b.json"), path("job/a.json"), path("job/a.json")}));
  EXPECT_THAT(run_product({"analyze", path("job")}).output, testing::ContainsRegex("0 +b.json.*1 +a.json"));
}

TEST_F(Ranks, DoNotHideAProblemThatOnlyAnIdleRankHas) {
  const auto first = json_from({"analyze", path("job")}).at("findings").at(0);
  EXPECT_EQ(first.at("code"), "launch-bound");
  EXPECT_EQ(first.at("evidence").at("file"), "b.json");
  EXPECT_TRUE(first.at("speedup").is_null());
  EXPECT_TRUE(ends_with(1, "launch-bound", {"analyze", path("job"), "--fail-on", "problem"}));
}

TEST_F(Ranks, WarnOfTwoRunsTakenForOneJob) {
  write("job/c.json", Chain{.kernel_us = 2, .launch_every_us = 12, .rank = 0});
  EXPECT_THAT(json_from({"analyze", path("job")}).at("warnings").dump(), HasSubstr("both rank 0"));
}

}  // namespace
}  // namespace dispatchprobe::test

#include <gmock/gmock.h>

#include "cli/workspace.hpp"
#include "support/places.hpp"

namespace dispatchprobe::test {
namespace {

using Diff = Workspace;

TEST_F(Diff, FindsNothingBetweenARecordingAndItself) {
  const std::string file = write("a.json", starved_chain);
  const auto json = json_from({"diff", file, file, "--fail-slower", "0"});
  EXPECT_EQ(json.at("speedup"), 1.0);
  EXPECT_EQ(json.at("same_work"), true);
  EXPECT_EQ(json.at("findings").at(0).at("change"), "remains");
}

TEST_F(Diff, FailsOnlyPastTheAllowedSlowdown) {
  const std::string before = write("before.json", healthy_chain);
  const std::string after = write("after.json", Chain{.kernel_us = 2200, .launch_every_us = 12});
  EXPECT_TRUE(ends_with(0, "", {"diff", before, after}));
  EXPECT_TRUE(ends_with(1, "10.0% slower", {"diff", before, after, "--fail-slower", "9.5"}));
  EXPECT_TRUE(ends_with(0, "", {"diff", before, after, "--fail-slower", "10.5%"}));
  EXPECT_TRUE(ends_with(0, "", {"diff", after, before, "--fail-slower", "0"}));
}

TEST_F(Diff, FailsOnlyPastTheAllowedGrowthOfTheP99) {
  const std::string before = write("before.json", healthy_chain);
  const std::string after = write("after.json", Chain{.kernel_us = 2200, .launch_every_us = 12});
  EXPECT_TRUE(ends_with(1, "--fail-p99 9: ", {"diff", before, after, "--fail-p99", "9"}));
  const auto json = json_from({"diff", before, after, "--fail-p99", "11"});
  EXPECT_EQ(json.at("comparable"), true);
  EXPECT_NEAR(json.at("after").at("p99_ns").get<double>(), 44e6, 0.2e6);
  EXPECT_TRUE(ends_with(1, "latencies", {"diff", before, after, "--whole", "--fail-p99", "50"}));
}

TEST_F(Diff, FailsEveryGateOnTimeWhereTheStepsCannotBeMatched) {
  const std::string before = write("before.json", healthy_chain);
  const std::string other = fixture("traces/callbacks.dprobe").string();
  const auto json = json_from({"diff", before, other});
  EXPECT_EQ(json.at("comparable"), false);
  EXPECT_EQ(json.at("speedup"), nullptr);
  for (const char* gate : {"--fail-slower", "--fail-p99"})
    EXPECT_TRUE(ends_with(1, "cannot be matched", {"diff", before, other, gate, "1000"}));
}

TEST_F(Diff, FollowsEachLoopWhereAnotherHasBecomeTheLongest) {
  const auto with_later = [&](int kernel_us) {
    return write(std::to_string(kernel_us) + ".json",
                 Chain{.kernel_us = 2000, .launch_every_us = 12, .later_kernel_us = kernel_us});
  };
  EXPECT_EQ(json_from({"diff", with_later(1990), with_later(2010), "--fail-slower", "2"}).at("comparable"), true);
  const auto json = json_from({"diff", with_later(1000), with_later(3000)});
  EXPECT_EQ(json.at("speedup"), 1.0);
  EXPECT_NEAR(json.at("loops").at("after_ns").get<double>(), 800e6, 5e6);
  EXPECT_TRUE(ends_with(1, "all loops", {"diff", with_later(1000), with_later(3000), "--fail-slower", "60"}));
}

TEST_F(Diff, ComparesOrdinaryProgramsLikeWithLike) {
  if (!corpus() || !std::filesystem::exists(*corpus() / "../cases"))
    GTEST_SKIP() << "the corpus has no cases beside it";
  const auto diff = [](const std::string& before, const std::string& after) {
    const auto file = [](const std::string& name) { return (*corpus() / "../cases" / name).string(); };
    return json_from({"diff", file(before), file(after)});
  };
  const auto growth = [](const nlohmann::json& json, const char* field) {
    return json.at("after").at(field).get<double>() / json.at("before").at(field).get<double>();
  };
  const auto cameras = diff("recorded/cameras.dprobe", "recorded/cameras-kernel-hog.dprobe");
  EXPECT_NEAR(growth(cameras, "p50_ns"), 1, 0.15);
  EXPECT_GT(growth(cameras, "p99_ns"), 4);
  EXPECT_NEAR(diff("recorded/server.dprobe", "recorded/server-slow.dprobe").at("speedup"), 12.5 / 32.8, 0.06);
  // 4.8× with no tracer, and 6.1× as traced.
  EXPECT_THAT(diff("recorded/masks.dprobe", "recorded/masks-fixed.dprobe").at("speedup").get<double>(),
              testing::AllOf(testing::Gt(4.3), testing::Lt(6.2)));
  EXPECT_NEAR(growth(diff("recorded/accumulation.dprobe", "recorded/accumulation-tidied.dprobe"), "iteration_ns"), 1,
              0.15);
  EXPECT_NEAR(diff("made-up/shrinking-loop-before.json.gz", "made-up/shrinking-loop-after.json.gz").at("speedup"), 3.14,
              0.1);
}

TEST_F(Diff, JudgesOnlyTheLaterRecordingsFindings) {
  const std::string starved = write("starved.json", starved_chain);
  const std::string healthy = write("healthy.json", healthy_chain);
  EXPECT_TRUE(ends_with(0, "", {"diff", starved, healthy, "--fail-on", "problem"}));
  EXPECT_TRUE(ends_with(1, "launch-bound", {"diff", healthy, starved, "--fail-on", "problem"}));
}

TEST_F(Diff, RefusesWhatItCannotCompare) {
  const std::string file = write("a.json", healthy_chain);
  EXPECT_TRUE(ends_with(2, "AFTER", {"diff", file}));
  EXPECT_TRUE(ends_with(2, "no GPU work", {"diff", file, write("empty.json", Chain{.kernels_a_step = 0})}));
  EXPECT_TRUE(ends_with(2, "two results, or two recordings", {"diff", file, fixture("checks/healthy.json").string()}));
  for (const char* percent : {"nan", "inf", "-1", "5ms", "2,5"}) {
    EXPECT_TRUE(ends_with(2, "not a percentage", {"diff", file, file, std::string("--fail-slower=") + percent}));
  }
}

TEST_F(Diff, SeesThePlantedFixes) {
  if (!corpus()) GTEST_SKIP() << "DISPATCHPROBE_CORPUS is not set";
  struct Case {
    std::string before;
    std::string after;
    const char* code;
    double speedup;  // from the corpus's times with no tracer
  };
  for (const Case& fix : {Case{"one-copy-queue", "one-copy-queue-rotated", "copy-queue-blocking", 25'615.0 / 4'518},
                          Case{"six-streams-pageable", "six-streams", "pageable-copy", 24'911.0 / 4'195},
                          Case{"readback", "readback-fixed", "sync-stall", 39'811.0 / 22'386}}) {
    const auto file = [](const std::string& name) { return (*corpus() / "planted" / (name + ".sqlite.gz")).string(); };
    const auto json = json_from({"diff", file(fix.before), file(fix.after)});
    EXPECT_NEAR(json.at("speedup").get<double>(), fix.speedup, 0.15 * fix.speedup) << fix.before;
    EXPECT_EQ(json.at("same_work"), true) << json.at("work_changes");
    EXPECT_EQ(json.at("findings").at(0).at("code"), fix.code);
    EXPECT_EQ(json.at("findings").at(0).at("change"), "fixed");
  }
}

}  // namespace
}  // namespace dispatchprobe::test

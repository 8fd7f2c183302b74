#include <gmock/gmock.h>

#include "jobs/check_files.hpp"
#include "platform/files.hpp"
#include "preflight/result_json.hpp"
#include "support/places.hpp"
#include "support/stand_in_driver.hpp"

namespace dispatchprobe::test {
namespace {

// The stand-in does all work inside the call that issues it, just as under CUDA_LAUNCH_BLOCKING.
TEST(CheckCommand, CatchesABlockingDriverAndChecksTheGpuAfterAFaultyOne) {
  const Outcome outcome =
      run_product({"check", "--format", "json", "--node", "n1"}, with_stand_in_driver("first-of-two-faulty"));
  EXPECT_EQ(outcome.status, 4) << outcome;
  const CheckResult result = preflight::parse_check_result(outcome.output);
  EXPECT_EQ(result.node, "n1");
  EXPECT_EQ(result.find("launch-cost", 0)->status, CheckStatus::skipped);
  EXPECT_EQ(result.find("async-launch", 1)->status, CheckStatus::fail);
  EXPECT_EQ(result.find("concurrent-streams", 1)->measured.value, 1);
  EXPECT_EQ(result.find("copy-with-compute", 1)->measured.value, 0);
  EXPECT_LE(result.find("pipeline", 1)->measured.value.value(), 1);
}

TEST(CheckCommand, WritesAFailingResultWhateverGoesWrongAndKeepsTheOldBaseline) {
  const platform::TemporaryFolder folder;
  const auto baseline = folder.path() / "baseline.json";
  write_file(baseline, "old");
  for (const auto& [fault, status] :
       {std::pair{"no-device", 3}, {"old", 3}, {"kernel-fault", 4}, {"killed", 4}, {"hang", 4}}) {
    const auto path = folder.path() / fault;
    const Outcome outcome = run_product({"check", "--format", "json", "-o", path.string(), "--save", baseline.string(),
                                         "--timeout", fault == std::string("hang") ? "500ms" : "30s"},
                                        with_stand_in_driver(fault));
    EXPECT_EQ(outcome.status, status) << fault << outcome;
    EXPECT_THAT(outcome.output, testing::StartsWith("FAIL"));
    const CheckResult result = jobs::read_check_result(path);
    EXPECT_EQ(result.status, CheckStatus::fail);
    EXPECT_FALSE(result.error.empty());
  }
  EXPECT_EQ(read_file(baseline), "old");

  const Outcome fleet =
      run_product({"fleet", (folder.path() / "hang").string(), baseline.string(), (folder.path() / "absent").string()});
  EXPECT_EQ(fleet.status, 1);
  EXPECT_THAT(fleet.output, testing::HasSubstr("1 failed, 2 unreadable"));
}

TEST(CheckCommand, ATextFileSaysWhyNothingWasChecked) {
  const platform::TemporaryFolder folder;
  const Outcome outcome =
      run_product({"check", "-o", (folder.path() / "a.txt").string()}, with_stand_in_driver("no-device"));
  const std::string error = outcome.errors.substr(outcome.errors.find(": ") + 2, 20);
  EXPECT_THAT(read_file(folder.path() / "a.txt"), testing::HasSubstr(error));
}

TEST(CheckCommand, LeavesAHeldGpuAlone) {
  auto environment = with_stand_in_driver_and_nvml({{"STAND_IN_PROCESSES", "2"}});
  environment["STAND_IN_FAULT"] = "kernel-fault";  // which any use of the GPU would meet
  const Outcome outcome = run_product({"check", "--if-busy", "skip"}, environment);
  EXPECT_EQ(outcome.status, 0) << outcome;
  EXPECT_THAT(outcome.output, testing::AllOf(testing::StartsWith("SKIPPED"), testing::HasSubstr("2 other processes")));
}

TEST(CheckCommand, RefusesBadArguments) {
  for (const auto& [option, value] : {std::pair{"--device", "1"},
                                      {"--if-busy", "later"},
                                      {"--baseline", ""},
                                      {"--limits", "/nonexistent"},
                                      {"-o", "/nonexistent/a"},
                                      {"--timeout", "30"}}) {
    const Outcome outcome = run_product({"check", option, value}, with_stand_in_driver());
    EXPECT_EQ(outcome.status, 2) << option << outcome;
    EXPECT_EQ(outcome.output, "");
  }
}

TEST(DevicesCommand, NamesTheDriverModelAndTheWayOut) {
  const std::vector<std::pair<std::map<std::string, std::string>, const char*>> cases{
      {{{"STAND_IN_DRIVER_MODEL", "0"}}, "under WDDM. To leave WDDM, run"},
      {{{"STAND_IN_DRIVER_MODEL", "0"}, {"STAND_IN_DISPLAY", "1"}}, "move the display"},
      {{{"STAND_IN_DRIVER_MODEL", "0"}, {"STAND_IN_PENDING_DRIVER_MODEL", "1"}}, "WDDM (TCC after a restart). Restart"},
      {{{"STAND_IN_DRIVER_MODEL", "1"}}, "under TCC.\n"},
      {{{"STAND_IN_DRIVER_MODEL", "2"}}, "under MCDM.\n"}};
  for (const auto& [answers, words] : cases) {
    EXPECT_THAT(run_product({"devices"}, with_stand_in_driver_and_nvml(answers)).output, testing::HasSubstr(words));
  }
}

TEST(RunReport, GivesTheDriverModelsVerdictWhereStreamsTakeTurns) {
  EXPECT_THAT(run_product({"demo", "blocked-queue"}).output, testing::HasSubstr("Linux: copy queue, not batching."));
  EXPECT_THAT(run_product({"demo", "overlap"}).output, testing::Not(testing::HasSubstr("Driver model")));
}

}  // namespace
}  // namespace dispatchprobe::test

#include <gmock/gmock.h>

#include "preflight/result_json.hpp"
#include "support/stand_in_driver.hpp"

namespace dispatchprobe::test {
namespace {

TEST(DriverModelVerdict, FollowsWhatTheDriverDoes) {
  struct Case {
    const char* model;  // by NVML's numbers
    const char* queues;
    const char* batches;
    const char* verdict;
  };
  for (const Case& driver : {Case{"1", "each-way", "", "TCC: neither"},
                             {"0", "each-way", "1", "WDDM: batching, not a copy queue"},
                             {"2", "one-for-copies", "", "MCDM: copy queue, not batching"},
                             {"0", "one-for-copies", "1", "WDDM: both"},
                             {"0", "one-for-all", "", "WDDM: inconclusive"}}) {
    const Outcome outcome = run_product({"check", "--format", "json"},
                                        with_stand_in_driver_and_nvml({{"STAND_IN_DRIVER_MODEL", driver.model},
                                                                       {"STAND_IN_QUEUES", driver.queues},
                                                                       {"STAND_IN_BATCHES", driver.batches}}));
    const DriverVerdict verdict = preflight::parse_check_result(outcome.output).verdicts.at(0);
    EXPECT_THAT(verdict.summary, testing::StartsWith(driver.verdict));
    EXPECT_EQ(verdict.remedy.find("nvidia-smi -g GPU-0102") != std::string::npos, *driver.batches != '\0')
        << verdict.remedy;
  }
}

}  // namespace
}  // namespace dispatchprobe::test

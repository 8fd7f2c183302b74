#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "workload/limits.hpp"
#include "workload/plans.hpp"

namespace dispatchprobe::workload {
namespace {

void expect_refused(const std::string& pattern, const OptionValues& options, const std::string& words) {
  EXPECT_THAT(refusal_of([&] { pattern_plan(pattern, options); }), ::testing::HasSubstr(words));
}

TEST(Patterns, TheMainJobHasItsDocumentedShape) {
  const Plan plan = pattern_plan("h2d-k-d2h");
  const Steps& steps = plan.threads.at(0);
  ASSERT_EQ(steps.size(), 6U * 4 * 3);
  EXPECT_EQ(steps[0].as<Copy>()->from.bytes, 16 * kibibyte);
  EXPECT_EQ(plan.buffers[steps[0].as<Copy>()->from.buffer].memory, Memory::pinned);
  const Kernel& kernel = *steps[1].as<Kernel>();
  EXPECT_EQ(std::tuple(kernel.grid, kernel.block, kernel.shared_bytes, kernel.duration),
            std::tuple(15U, 256U, 6144U, millisecond));
  EXPECT_EQ(steps[2].as<Copy>()->to.bytes, 15 * kibibyte);
  EXPECT_EQ(direction_of(plan, *steps[2].as<Copy>()), CopyDirection::to_host);
}

TEST(Patterns, EveryDefaultIsSoundAndEveryOptionIsTaken) {
  OptionValues taken;
  for (const Pattern& pattern : all_patterns()) {
    EXPECT_NO_THROW(build_plan(pattern, {})) << pattern.name;
    taken.insert(pattern.defaults.begin(), pattern.defaults.end());
  }
  EXPECT_EQ(taken.size(), all_pattern_options().size());
}

TEST(Patterns, OptionsShapeThePlan) {
  EXPECT_EQ(count_of<Kernel>(pattern_plan("kernel-chain")), 1000U);
  EXPECT_EQ(count_of<Copy>(pattern_plan("small-copies")), 1024U);
  EXPECT_EQ(count_of<HostWork>(pattern_plan("h2d-k-d2h", {{"callback", "on"}})), 24U);
  EXPECT_EQ(pattern_plan("h2d-k-d2h", {{"host-threads", "on"}}).threads.size(), 6U);
  EXPECT_EQ(title_of(pattern_named("h2d-k-h2d"), {{"order", "rotated"}, {"copy-connections", "1"}}),
            "h2d-k-h2d · 6 streams · order rotated");
}

TEST(Patterns, ImpossibleValuesGetTheLimit) {
  expect_refused("h2d-k-d2", {}, "Did you mean 'h2d-k-d2h'");
  expect_refused("h2d-k-d2h", {{"streams", "0"}}, "from 1 to 255");
  expect_refused("h2d-k-d2h", {{"block", "2048"}}, "from 1 to 1024");
  expect_refused("h2d-k-d2h", {{"kernel-time", "5"}}, "a number and a unit");
  expect_refused("h2d-k-d2h", {{"memory", "pined"}}, "Did you mean 'pinned'");
  expect_refused("h2d-k-d2h", {{"rounds", "200000"}}, "the limit is 200,000");
  expect_refused("h2d-k-d2h", {{"kernel-time", "1s"}, {"rounds", "20"}}, "the limit is 60.0 s");
  expect_refused("small-copies", {{"bytes", "1TiB"}}, "the limit of 1 TiB");
  expect_refused("kernel-chain", {{"memory", "pageable"}}, "does not apply to kernel-chain");
  expect_refused("tree", {{"rounds", "1000"}, {"count", "1000000"}}, "20,000,000 nodes");
  expect_refused("converge", {{"count", "1000000"}}, "100,000");
  expect_refused("converge", {{"count", "50000"}, {"kernel-time", "1s"}}, "the limit is 60.0 s");
  expect_refused("occupancy", {{"grid", "1"}, {"block", "1"}}, "the limit is 1.00 s");
  expect_refused("kernel-chain", {{"grid", "2147483647"}}, "the limit is 1.00 s");
  expect_refused("h2d-k-d2h", {{"host-time", "1ms"}}, "Add --callback");
  expect_refused("latency", {{"bytes", "1MiB"}}, "--beside copy");
  EXPECT_NO_THROW(pattern_plan("converge", {{"count", "70000"}}));
}

TEST(Patterns, WhatThisMachineLacksGetsItsLimit) {
  const Room room{{.name = "T4",
                   .sm_count = 40,
                   .max_threads_per_sm = 1024,
                   .max_blocks_per_sm = 16,
                   .shared_bytes_per_block_opt_in = 65536},
                  gibibyte,
                  3 * gibibyte / 2};
  const auto refusal = [&](const OptionValues& options) {
    return find_misfit(pattern_plan("h2d-k-d2h", options), room).value_or("it was accepted");
  };
  EXPECT_EQ(refusal({}), "it was accepted");
  EXPECT_THAT(refusal({{"bytes", "64MiB"}}), ::testing::HasSubstr("the T4 has 1 GiB free"));
  EXPECT_THAT(refusal({{"bytes", "20MiB"}}), ::testing::HasSubstr("of host memory, and 1.50 GiB is free"));
  EXPECT_THAT(refusal({{"shared-memory", "100KiB"}}), ::testing::HasSubstr("at most 64 KiB"));
  EXPECT_THAT(refusal({{"grid", "1000000"}}), ::testing::HasSubstr("the limit is 1.00 s"));
}

}  // namespace
}  // namespace dispatchprobe::workload

#include "workload/files/workload_file.hpp"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <random>

#include "support/places.hpp"
#include "workload/plans.hpp"
#include "workload/reading.hpp"

namespace dispatchprobe::workload {
namespace {

std::string every_step() { return test::read_file(test::fixture("workloads/format-1.toml")); }

std::uint64_t checksum_of(const std::string& text) { return expected_checksum(parse_workload(text, "w.toml").plan); }

std::string with_each(std::string text, std::string_view from, std::string_view to) {
  for (std::size_t at = 0; (at = text.find(from, at)) != std::string::npos; at += to.size())
    text.replace(at, from.size(), to);
  return text;
}

// The first step is on line 4.
std::string file_with(const std::string& steps) {
  return "buffers = { a = { size = 64, parts = 2 }, b = { size = 64 }, h = { memory = 'pageable', size = 64 }, f = { "
         "size = 4 } }\n"
         "streams = { s = {}, t = {} }\nstep = [\n" +
         steps + "\n]\n";
}

void expect_flaw(const std::string& text, int line, const std::string& words) {
  const std::string place = line > 0 ? "w.toml:" + std::to_string(line) + ": " : "w.toml: ";
  EXPECT_THAT(refusal_of([&] { parse_workload(text, "w.toml"); }),
              ::testing::AllOf(::testing::StartsWith(place), ::testing::HasSubstr(words)));
}

TEST(WorkloadFiles, FormatOneReadsWhole) {
  const auto [title, plan] = parse_workload(every_step(), "w.toml");
  EXPECT_EQ(title, "every step");
  EXPECT_EQ(plan.environment.at(connections_variable), "16");
  EXPECT_EQ(plan.threads.size(), 2U);
  EXPECT_EQ(plan.streams.size(), 3U);
  EXPECT_EQ(plan.streams[0].priority, -1);
  EXPECT_EQ(count_of<Kernel>(plan), 11U);
  const auto paced = std::ranges::find(plan.threads[1], 10 * microsecond, &Step::pace);
  ASSERT_NE(paced, plan.threads[1].end());
  EXPECT_TRUE(paced->as<Kernel>()->whole_launch);
  EXPECT_EQ(paced->as<Kernel>()->registers, 64U);
  EXPECT_TRUE(std::next(paced)->as<Sync>()->implied);
  EXPECT_EQ(count_of<Conditional>(plan), 2U);
  EXPECT_TRUE(plan.buffers.at(5).transient);
  for_each_action<CopyBatch>(
      plan, [](const CopyBatch& batch) { EXPECT_EQ(batch.copies.at(1).to, (Slice{3, 5 * kibibyte, kibibyte})); });
}

TEST(WorkloadFiles, TheExamplesAreSoundUnderEveryStrategy) {
  int examples = 0;
  for (const auto& entry : std::filesystem::directory_iterator(test::source_root() / "examples")) {
    if (entry.path().extension() != ".toml") continue;
    ++examples;
    const Plan plan = parse_workload(test::read_file(entry.path()), entry.path().string()).plan;
    const std::uint64_t expected = expected_checksum(plan);
    for (const catalog::Strategy& strategy : catalog::run_strategies()) {
      for (const Rewrite& form : apply(strategy.rewrite, plan).forms)
        EXPECT_EQ(expected_checksum(form.plan), expected) << entry.path() << strategy.name;
    }
  }
  EXPECT_GE(examples, 3);
}

TEST(WorkloadFiles, WhatEditorsLeaveChangesNothing) {
  const std::string clean = every_step();
  for (const std::string& saved :
       {with_each(clean, "\n", "\r\n"), with_each(clean, "\n", "\r"), with_each(clean, " = ", "\t=\xC2\xA0"),
        "# caf\xE9\n" + clean + "\x1A", with_each(clean, "times = 2", "times = \"2\""),
        with_each(clean, "10us", "10\xB5s")}) {
    EXPECT_EQ(checksum_of(saved), checksum_of(clean));
  }
}

TEST(WorkloadFiles, MistakesGetTheLineAndTheNearestName) {
  expect_flaw(file_with("{ do = 'kernel', gird = 4 }"), 4, "no key 'gird'. Did you mean 'grid'");
  expect_flaw(file_with("{ do = 'kernal' }"), 4, "Did you mean 'kernel'");
  expect_flaw(file_with("{ od = 'kernel' }"), 4, "'do'");
  expect_flaw(file_with("{ do = 'copy', from = 'b' }"), 4, "needs the key 'to'");
  expect_flaw(file_with("{ do = 'memset', to = 'c' }"), 4, "not declared under [buffers]");
  expect_flaw(file_with("{ do = 'memset', to = 'a[2]' }"), 4, "there is no a[2]");
  expect_flaw(file_with("{ do = 'memset', to = 'a[i]' }"), 4, "counter of a repeat");
  expect_flaw(file_with("{ do = 'kernel', time = 5 }"), 4, "a number and a unit");
  expect_flaw(file_with("{ do = 'kernel', block = 2048 }"), 4, "from 1 to 1024");
  expect_flaw(file_with("{ do = 'kernel', rounds = 2 }"), 4, "means nothing");
  expect_flaw(file_with("{ do = 'kernel'"), 4, "not valid TOML");
  expect_flaw("[bufers]\n", 1, "Did you mean 'buffers'");
  expect_flaw("[environment]\nLD_PRELOAD = 'x'\n", 2, "no key 'LD_PRELOAD'");
  expect_flaw("format = 2\nnovelty = 1\n", 1, "Update it");
  expect_flaw("", 0, "no steps");
}

TEST(WorkloadFiles, UnsoundPlansAreRefused) {
  expect_flaw(file_with("{ do = 'wait', event = 'e' }"), 4, "'e', which is never recorded");
  expect_flaw(file_with("{ do = 'wait', event = 'e' },\n{ do = 'record', event = 'e' }"), 4, "dependency cycle");
  expect_flaw(
      file_with("{ do = 'sync', event = 'x' },\n{ do = 'signal', event = 'y' },\n"
                "{ do = 'sync', event = 'y', thread = 'other' },\n{ do = 'signal', event = 'x', thread = 'other' }"),
      4, "dependency cycle: it waits on event 'x', which the step on line 7");
  expect_flaw(file_with("{ do = 'memset', to = 'a' },\n{ do = 'kernel', stream = 't', reads = 'a[1]' }"), 5,
              "against the step on line 4");
  expect_flaw(file_with("{ do = 'copy', from = 'a', to = 'b' }"), 4, "the same size");
  expect_flaw(file_with("{ do = 'kernel', reads = 'h' }"), 4, "pageable");
  expect_flaw(file_with("{ do = 'allocate', buffer = 'b' }"), 4, "never released");
  expect_flaw(file_with("{ do = 'release', buffer = 'b' }"), 4, "not allocated");
  expect_flaw(file_with("{ do = 'while', flag = 'f', steps = [{ do = 'kernel' }] }"), 4, "never end");
  expect_flaw(file_with("{ do = 'while', flag = 'f', steps = [{ do = 'kernel', counts-down = 'f' }] }"), 4, "memset");
  expect_flaw(file_with("{ do = 'graph', steps = [{ do = 'sync' }] }"), 4, "a graph holds");
  expect_flaw(file_with("{ do = 'stop-clock' }"), 4, "clock");
  expect_flaw(file_with("{ do = 'memset', to = 'b' },\n{ do = 'kernel', thread = 'other', reads = 'b' }"), 5,
              "nothing orders it");
  expect_flaw(file_with("{ do = 'chain', joining = 'tail-launch', while = 'f', steps = [{ do = 'kernel' }] }"), 4,
              "never end");
  expect_flaw(file_with("{ do = 'chain', steps = [{ do = 'kernel', time = '1s' }, { do = 'kernel', time = '1s' }] }"),
              4, "about 2.00 s");
}

TEST(WorkloadFiles, OversizedPlansAreRefused) {
  expect_flaw(
      file_with(
          "{ do = 'repeat', times = 200000, steps = [{ do = 'repeat', times = 200000, steps = [{ do = 'flush' }] }] }"),
      4, "limit of 200,000 steps");
  expect_flaw(file_with("{ do = 'memset', to = 'f', value = 100000 }, { do = 'while', flag = 'f', steps = ["
                        "{ do = 'repeat', times = 50, steps = [{ do = 'kernel', counts-down = 'f' }] }] }"),
              0, "2,000,000 steps");
  expect_flaw(std::string(most_workload_file_bytes + 1, '\n'), 0, "limit of 4 MiB");
  expect_flaw(with_each(std::string(100'000, '.'), ".", "a.") + "a = 1", 1, "at most 1000 dots");
}

TEST(WorkloadFiles, DamagedFilesAreReadOrRefused) {
  const std::string clean = every_step();
  constexpr std::string_view letters = "0123456789[]:\"*+% as";
  std::mt19937 random(1);
  int refused = 0;
  for (int attempt = 0; attempt < 300; ++attempt) {
    std::string damaged = clean;
    damaged[random() % damaged.size()] = letters[random() % letters.size()];
    refused += refusal_of([&] { checksum_of(damaged); }) == "it was accepted" ? 0 : 1;
  }
  EXPECT_GT(refused, 100);
}

}  // namespace
}  // namespace dispatchprobe::workload

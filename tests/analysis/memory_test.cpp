#include "analysis/analyze.hpp"
#include "analysis/expectations.hpp"

namespace dispatchprobe::test {
namespace {

constexpr std::int64_t mib = mebibyte;

// 200 steps of 10 ms on a GPU of 80 GiB. Each borrows 1 GiB at line 10, and gains what `kept` says at line 20.
Trace keeping(const std::function<std::int64_t(int step)>& kept, MemorySpace space = MemorySpace::device) {
  std::vector<MemoryChange> changes;
  int step = 0;
  Program program;
  program.passes(200, [&](Program& each) {
    const auto change = [&](std::int64_t bytes, Index stack) {
      each.host(1_us);
      if (bytes != 0) changes.push_back({each.now(), bytes, each.now(), 0, stack, 0, 0, space});
    };
    each.kernel(1, 10_ms);
    change(1024 * mib, 0);
    change(kept(step++), 1);
    change(-1024 * mib, 0);
  });
  Trace trace = program.finish();
  trace.machine.gpus.at(0).memory_bytes = 80 * gibibyte;
  trace.memory = changes;
  const auto name = static_cast<NameId>(trace.names.size());
  trace.names.insert(trace.names.end(), {"train", "train.py"});
  trace.stacks = {{{name, name + 1, 10, true}}, {{name, name + 1, 20, true}}};
  return trace;
}

bool grows(const std::function<std::int64_t(int step)>& kept) {
  return find(analysis::analyze(keeping(kept)), "memory-growth") != nullptr;
}

TEST(MemoryGrowth, NamesTheLineThePaceAndTheEnd) {
  const Report report = analysis::analyze(keeping([](int) { return 64 * mib; }));
  ASSERT_THAT(problems(report), ElementsAre("memory-growth"));
  const Finding& finding = report.findings[0];
  EXPECT_EQ(number(finding, "growth_bytes"), 64 * mib);
  EXPECT_EQ(number(finding, "steps_left"), 80 * 16 - 200);
  ASSERT_EQ(finding.sites.size(), 1U);
  EXPECT_EQ(finding.sites[0].line, 20U);
  EXPECT_NE(find(report, "kernel-bound"), nullptr) << "a leak does not make dispatch the limit";
}

TEST(MemoryGrowth, IsExactThoughAnAllocatorGrowsInLumpsAfterWarmingUp) {
  const auto kept = [](int step) { return step < 10 ? 500 * mib : step % 20 == 0 ? 20 * mib : 0; };
  EXPECT_EQ(analysis::analyze(keeping(kept)).memory.at(0).growth_bytes, mib);
  EXPECT_TRUE(grows(kept));
}

TEST(MemoryGrowth, IsSilentForCachesCollectorsAndTrifles) {
  EXPECT_FALSE(grows([](int) { return 0; }));
  EXPECT_FALSE(grows([](int step) { return step < 60 ? 64 * mib : 0; })) << "a cache that is soon full";
  EXPECT_FALSE(grows([](int step) { return step < 185 ? 64 * mib : 0; })) << "one that is full only near the end";
  EXPECT_FALSE(grows([](int step) { return 2048 * mib / (step + 1); })) << "one that misses less and less";
  EXPECT_FALSE(grows([](int step) { return step % 70 == 69 ? -69 * mib : mib; })) << "garbage that is collected";
  EXPECT_FALSE(grows([](int step) { return step == 120 ? 4096 * mib : 0; })) << "one late allocation";
  EXPECT_FALSE(grows([](int) { return 512; }));
}

TEST(MemoryGrowth, IsAHintWhereTheEndIsFarOrUnknown) {
  const Report slow = analysis::analyze(keeping([](int) { return mib / 8; }));
  EXPECT_EQ(find(slow, "memory-growth")->level, Level::hint);
  Trace heap = keeping([](int) { return 64 * mib; }, MemorySpace::host);
  EXPECT_THAT(problems(analysis::analyze(heap)), IsEmpty());
  heap.readings = {{.end = 1_ms, .value = 6400.0 * mebibyte, .metric = Metric::machine_memory_available}};
  EXPECT_THAT(analysis::analyze(heap).findings.at(0).summary, HasSubstr("the machine is full in 100 more"));
}

TEST(Memory, IsListedAtItsPeakAndBetweenTwoMoments) {
  const Trace trace = keeping([](int) { return 2 * mib; });
  const MemoryFigure whole = analysis::analyze(trace).memory.at(0);
  EXPECT_EQ(whole.peak_bytes, 1424 * mib);
  ASSERT_EQ(whole.at_peak.size(), 2U);
  EXPECT_EQ(whole.at_peak[0].bytes, 1024 * mib);
  EXPECT_THAT(whole.at_peak[0].chain, ElementsAre("train (train.py:10)"));
  EXPECT_THAT(whole.at_peak[0].ranges, ElementsAre("pass"));

  const MemoryFigure part = analysis::analyze(trace, {.from = 505_ms, .to = 1005_ms}).memory.at(0);
  ASSERT_EQ(part.gained.size(), 1U);
  EXPECT_EQ(part.gained[0].bytes, 100 * mib);
  EXPECT_EQ(part.gained[0].site.value().line, 20U);
}

TEST(MemoryGrowth, BlamesANewStreamInEachStep) {
  Trace trace = keeping([](int) { return 64 * mib; });
  trace.provenance.framework = "cupy";
  EXPECT_EQ(analysis::analyze(trace).findings.at(0).strategy, "release");
  for (Operation& kernel : trace.operations) {
    kernel.stream = static_cast<Index>(trace.streams.size());
    trace.streams.push_back({.id = 100 + kernel.stream});
  }
  EXPECT_THAT(analysis::analyze(trace).findings.at(0).advice, HasSubstr("streams once and reuse them"));
}

}  // namespace
}  // namespace dispatchprobe::test

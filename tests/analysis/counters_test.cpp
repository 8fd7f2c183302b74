#include "analysis/analyze.hpp"
#include "analysis/expectations.hpp"
#include "store/reader.hpp"
#include "support/places.hpp"

namespace dispatchprobe::test {
namespace {

using enum Counter;
using Load = std::map<Counter, double>;  // of a kernel while it runs; all SMs are active unless it says otherwise

// Samples what the loads add up to. A kernel's last `drain` is at a fifth of its load.
Report sampled(const Program& program, const std::map<std::string, Load>& loads, Nanos drain = 0,
               const std::function<void(CounterSample&)>& disturb = {}) {
  constexpr Nanos interval = 100_us;
  Trace trace = program.finish();
  std::vector<CounterSample>& samples = trace.counters.emplace_back().samples;
  for (Nanos start = 0; start < trace.operations.back().end; start += interval) {
    Load sum;
    const auto share_in = [&](Nanos from, Nanos to) {
      return share_of(std::max<Nanos>(0, std::min(to, start + interval) - std::max(from, start)), interval);
    };
    for (const Operation& kernel : trace.operations) {
      const bool drains = kernel.end - kernel.start > 2 * drain;
      const double share =
          share_in(kernel.start, kernel.end) - (drains ? 0.8 * share_in(kernel.end - drain, kernel.end) : 0);
      if (share == 0) continue;
      Load load = loads.at(trace.names[kernel.name]);
      load.emplace(sm_active, 1);
      for (const auto& [counter, value] : load) sum[counter] += share * value;
    }
    CounterSample& sample = samples.emplace_back(CounterSample{start, start + interval});
    for (const Counter counter : all_counters) sample.values.set(counter, sum[counter]);
    if (disturb) disturb(sample);
  }
  return analysis::analyze(trace);
}

Program looping(const Launch& launch) {
  return Program().passes(8, [&](Program& program) { repeat(4, [&](Index) { program.kernel(1, 1_ms, launch); }); });
}

Report measured(const Launch& launch, const Load& load) { return sampled(looping(launch), {{launch.name, load}}); }

const TopEntry& row_of(const Report& report, const std::string& name) {
  return report.top_kernels.at(static_cast<std::size_t>(std::ranges::find(report.top_kernels, name, &TopEntry::name) -
                                                        report.top_kernels.begin()));
}

TEST(Counters, KernelsFarShorterThanASampleAreToldApartOverManySteps) {
  const Program program = Program().passes(300, [](Program& each) {
    each.kernel(1, 417_us, {.name = "long"});
    each.kernel(1, 20_us, {.name = "short"});
    each.kernel(1, 30_us, {.name = "next"});
  });
  const std::map<std::string, Load> loads{{"long", {{warps_active, 0.9}, {dram_throughput, 0.9}}},
                                          {"short", {{warps_active, 0.2}, {dram_throughput, 0.1}}},
                                          {"next", {{warps_active, 0.6}, {tensor_active, 0.7}}}};
  // The long kernel's draining must not be charged to the one after it.
  const Report report = sampled(program, loads, 100_us);
  EXPECT_NEAR(row_of(report, "short").counters.achieved_occupancy().value(), 0.2, 0.02);
  EXPECT_NEAR(row_of(report, "short").counters[dram_throughput].value(), 0.1, 0.02);
  EXPECT_NEAR(row_of(report, "long").counters[dram_throughput].value(), 0.9 * (417 - 80) / 417, 0.01);
  EXPECT_EQ(row_of(report, "next").bottleneck.value().limit, Limit::arithmetic);
  EXPECT_EQ(report.counters.value().interval_ns, 100_us);
  EXPECT_FALSE(report.counters->shared);
}

TEST(Counters, AreUnknownForAKernelThatIsTooRareOrNeverAlone) {
  const std::map<std::string, Load> loads{{"work", {{warps_active, 0.5}}}, {"other", {{warps_active, 0.1}}}};
  const Report rare = sampled(Program().passes(8,
                                               [](Program& each) {
                                                 each.kernel(1, 1_ms);
                                                 each.kernel(1, 2_us, {.name = "other"});
                                               }),
                              loads);
  EXPECT_NEAR(row_of(rare, "work").counters.achieved_occupancy().value(), 0.5, 0.01);
  EXPECT_EQ(row_of(rare, "other").counters, CounterValues());

  const Report together = sampled(Program().passes(20,
                                                   [](Program& each) {
                                                     each.kernel(1, 1_ms, few_blocks());
                                                     each.kernel(2, 1_ms, {.name = "other", .blocks = 4});
                                                   }),
                                  loads);
  EXPECT_EQ(row_of(together, "work").counters, CounterValues());
  EXPECT_THAT(problems(together), IsEmpty());
}

TEST(KernelBound, NamesTheLimitAndAdvisesForIt) {
  const auto expect = [](const Load& load, const char* limit, const char* advice, const Launch& launch = {}) {
    Load full = load;
    full.emplace(warps_active, 0.9);
    full.emplace(lanes_active, full[instruction_throughput]);
    const Report report = measured(launch, full);
    ASSERT_EQ(report.findings.size(), 1U);
    EXPECT_THAT(report.findings[0].summary, HasSubstr(limit));
    EXPECT_THAT(report.findings[0].advice, testing::AllOf(HasSubstr(advice), HasSubstr("ncu --set full")));
  };
  expect({{dram_throughput, 0.88}}, "limited by memory, with DRAM at 88% of peak", "coalesce");
  expect({{l2_throughput, 0.7}}, "limited by memory, with L2", "shared memory");
  expect({{fp64_active, 0.9}, {instruction_throughput, 0.5}}, "limited by arithmetic, with FP64", "single precision");
  expect({{fp64_active, 0.82}, {tensor_active, 0.8}}, "arithmetic, with tensor cores", "lower precision");
  expect({{l1_throughput, 0.95}, {tensor_active, 0.93}}, "arithmetic, with tensor cores", "lower precision");
  expect({{l1_throughput, 0.95}, {tensor_active, 0.6}}, "limited by memory, with L1", "bank");
  expect({{instruction_throughput, 0.9}, {lanes_active, 0.1}}, "limited by arithmetic", "divergence");
  expect({{dram_throughput, 0.3}}, "limited by latency", "more in flight");
  expect({{dram_throughput, 0.9}}, "memory", "fuse it", {.name = "void at::native::reduce_kernel<512>(int)"});
}

TEST(LowOccupancy, IsAProblemOnlyWhereNoUnitIsNearItsLimit) {
  const Launch capped{.shared_bytes = 200 * 1024};
  const Report waiting = measured(capped, {{warps_active, 0.12}, {dram_throughput, 0.3}});
  ASSERT_THAT(problems(waiting), ElementsAre("low-occupancy"));
  EXPECT_THAT(waiting.findings[0].summary, HasSubstr("achieves 12% of at most 12% occupancy"));
  EXPECT_EQ(find(measured(capped, {{warps_active, 0.12}, {tensor_active, 0.8}}), "low-occupancy"), nullptr);
  EXPECT_THAT(find(looping(capped).report(), "low-occupancy")->summary, HasSubstr("theoretical: --counters"));
}

TEST(SmallGrid, IsAProblemOnlyWhereMemoryHasRoom) {
  const Load idle{{sm_active, 0.12}, {warps_active, 0.015}, {instruction_throughput, 0.1}};
  EXPECT_THAT(problems(measured(few_blocks(16), idle)), ElementsAre("small-grid"));
  const Load streaming{{sm_active, 0.45}, {warps_active, 0.05}, {dram_throughput, 0.8}};
  EXPECT_EQ(find(measured(few_blocks(60), streaming), "small-grid"), nullptr);
}

TEST(UnevenWork, IsFoundWithinBlocksAndAmongThem) {
  const Report warps = measured({}, {{warps_active, 0.032}, {instruction_throughput, 0.2}});
  ASSERT_THAT(problems(warps), ElementsAre("uneven-work"));
  EXPECT_THAT(warps.findings[0].summary, HasSubstr("achieves 3% occupancy where its launch allows 100%"));
  EXPECT_EQ(warps.findings[0].strategy, "work-queue");
  const Report blocks = measured({}, {{sm_active, 0.1}, {warps_active, 0.09}});
  EXPECT_THAT(blocks.findings.at(0).summary, HasSubstr("SMs have work for only 10%"));
  const Report brief = measured({.blocks = 1056 * 1000}, {{warps_active, 0.2}});
  EXPECT_THAT(brief.findings.at(0).advice, HasSubstr("give each block more work"));
}

TEST(UnevenWork, IsSilentWhereTheLaunchOrALimitExplainsIt) {
  const auto finds = [](const Launch& launch, const Load& load) {
    return find(measured(launch, load), "uneven-work") != nullptr;
  };
  EXPECT_FALSE(finds({}, {{warps_active, 0.8}}));
  EXPECT_FALSE(finds({.blocks = 132}, {{warps_active, 0.12}}));
  EXPECT_FALSE(finds({}, {{warps_active, 0.2}, {dram_throughput, 0.85}}));
  EXPECT_FALSE(finds({.name = "ampere_sgemm_128x64_nn"}, {{warps_active, 0.2}}));
  EXPECT_EQ(find(looping({}).report(), "uneven-work"), nullptr);
}

TEST(Counters, OfASharedGpuProveNoProblem) {
  const std::map<std::string, Load> loads{{"work", {{warps_active, 0.03}}}};
  const Report named = sampled(looping({}), loads, 0, [](CounterSample& sample) { sample.shared = true; });
  EXPECT_EQ(find(named, "uneven-work")->level, Level::hint);
  EXPECT_THAT(named.warnings, ElementsAre(HasSubstr("Counters see the whole GPU")));

  const Program pausing = Program().passes(8, [](Program& each) {
    each.host(2_ms);
    each.kernel(1, 2_ms);
  });
  EXPECT_FALSE(sampled(pausing, loads).counters.value().shared);
  const auto keep_busy = [](CounterSample& sample) { sample.values.set(sm_active, 1); };
  EXPECT_TRUE(sampled(pausing, loads, 0, keep_busy).counters.value().shared);
}

Report from_an_h100(const std::string& name) {
  return analysis::analyze(store::read_recording(fixture("counters/" + name + ".dprobe")));
}

TEST(Counters, OfAnH100AgreeWithNsightCompute) {
  const Report report = from_an_h100("one-slow-warp");  // of bench/counters/kernels.cu
  const TopEntry& kernel = report.top_kernels.at(0);
  EXPECT_NEAR(kernel.counters.achieved_occupancy().value(), 0.059, 0.02);
  EXPECT_EQ(kernel.bottleneck.value().limit, Limit::latency);
  EXPECT_THAT(problems(report), ElementsAre("uneven-work"));
}

TEST(Counters, OfAnH100ShowWhyThePatternsAreSlow) {
  EXPECT_THAT(problems(from_an_h100("uneven")), ElementsAre("uneven-work"));
  EXPECT_THAT(problems(from_an_h100("occupancy")), ElementsAre("low-occupancy"));
}

TEST(RegisterSpills, NeedsNoCountersAndLetsSmallFramesAndLibrariesBe) {
  const auto with_local = [](const Launch& launch, std::uint32_t bytes) {
    Program program = looping(launch);
    program.trace().shapes.at(0).local_bytes = bytes;
    return program.report();
  };
  const Report spilling = with_local({.threads = 128, .registers = 255}, 1200);
  EXPECT_THAT(find(spilling, "register-spills")->summary, HasSubstr("in local memory, beside all 255 registers"));
  EXPECT_EQ(spilling.top_kernels.at(0).local_bytes, 1200U);
  EXPECT_EQ(spilling.findings.at(0).code, "register-spills");
  EXPECT_THAT(find(with_local({}, 400), "register-spills")->advice, HasSubstr("indexed at run time"));
  EXPECT_EQ(find(with_local({}, 40), "register-spills"), nullptr);
  EXPECT_EQ(find(with_local({.name = "ampere_sgemm_128x64_nn"}, 400), "register-spills"), nullptr);
}

}  // namespace
}  // namespace dispatchprobe::test

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "analysis/analyze.hpp"
#include "catalog/strategies.hpp"
#include "gpu/whole_launch.hpp"
#include "store/reader.hpp"
#include "support/places.hpp"
#include "twin/outline.hpp"
#include "workload/files/workload_file.hpp"
#include "workload/files/workload_writer.hpp"
#include "workload/loops/loop_rewrites.hpp"
#include "workload/plans.hpp"
#include "workload/validation.hpp"

namespace dispatchprobe::test {
namespace {

using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

Plan fixed_by(std::string_view name, const Plan& plan) {
  for (const catalog::Strategy& row : catalog::twin_strategies()) {
    if (row.name != name) continue;
    const workload::Rewrites rewrites = workload::apply(row.twin.rewrite, plan);
    if (rewrites.forms.empty()) throw std::runtime_error(rewrites.why_not);
    return rewrites.forms.front().plan;
  }
  throw std::runtime_error("no such strategy");
}

void launch_many(Program& program, Index stream, int count, Nanos gap = 0) {
  for (int launch = 0; launch < count; ++launch) {
    program.host(gap);
    program.kernel(stream, 2_us, few_blocks());
  }
}

constexpr const char* small_kernel = "kernel 4x256+0 in 0";

TEST(Twin, KeepsTheRecordedPaceAndTakesTheTracerOutOfIt) {
  Program program;
  program.trace().provenance.tracer_cost_per_call = 1_us;
  const twin::Twin twin = twin_of(program.passes(5, [](Program& pass) { launch_many(pass, 1, 10, 20_us); }));
  EXPECT_EQ(twin.as_recorded.threads[0][3].pace, 24_us);
  EXPECT_EQ(twin.plan.threads[0][3].pace, 23_us);
  EXPECT_EQ(twin.recorded_ns, program.pass_time());
}

TEST(Twin, AGraphTakesTheGapsBetweenLaunchesButNotTheHostsOwnWork) {
  Program program;
  program.passes(5, [](Program& pass) {
    pass.host(3_ms);
    launch_many(pass, 1, 6, 20_us);
    pass.sync(1);
    pass.host(80_us);
    launch_many(pass, 1, 6, 20_us);
  });
  const Steps steps = fixed_by("graph", twin_of(program).plan).threads[0];
  ASSERT_EQ(steps.size(), 5U);
  EXPECT_EQ(steps[0].as<HostWork>()->duration, 3_ms + 20_us);
  EXPECT_EQ(steps[1].pace, 0);
  EXPECT_EQ(steps[3].as<Graph>()->body.size(), 6U);
  EXPECT_EQ(steps[3].pace, 80_us);
}

TEST(Twin, IsOfATypicalIterationThoughTheHostRanFarAhead) {
  Program program;
  int turn = 0;
  loop(program, 9, [&](Program& step) {
    for (int layer = turn++ == 4 ? 5 : 3; layer > 0; --layer) step.kernel(1, 1_ms, few_blocks());
  });
  const twin::Twin twin = twin_of(program);
  EXPECT_THAT(outline_of(twin.plan), ElementsAre(small_kernel, small_kernel, small_kernel));
  EXPECT_TRUE(twin.loops);
  EXPECT_THAT(twin.notes, Contains(HasSubstr("1 step does other work")));
}

TEST(Twin, TakesSeveralIterationsWhereOneIsTooShortOrLeavesStreamsOut) {
  Program tiny;
  loop(tiny, 100, [](Program& step) { launch_many(step, 1, 1); });
  EXPECT_EQ(twin_of(tiny).iterations, 1);
  EXPECT_EQ(twin_of(tiny, twin::Extent::enough_to_time).iterations, 16);

  Program dealt;
  Index turn = 0;
  loop(dealt, 30, [&](Program& step) {
    step.host(400_us);
    step.kernel(1 + turn++ % 3, 1_ms, few_blocks());
  });
  EXPECT_EQ(twin_of(dealt).plan.streams.size(), 3U);
}

TEST(Twin, HoldsAWholePeriodOfSlowStepsIfThatIsShortEnough) {
  const auto steps_in_twin = [](Nanos pause) {
    Program program;
    int turn = 0;
    loop(program, 60, [&](Program& step) {
      if (turn++ % 10 == 5) step.host(pause);
      step.kernel(1, 2_ms, few_blocks());
      step.sync(1);
    });
    return twin_of(program).iterations;
  };
  EXPECT_EQ(steps_in_twin(50_ms), 10);
  EXPECT_EQ(steps_in_twin(2000_ms), 1);
}

TEST(Twin, ThreadsThatTookTurnsStillDo) {
  Program program;
  program.passes(5, [](Program& pass) {
    for (const Index thread : {0, 1, 0}) {
      pass.switch_to_thread(thread);
      launch_many(pass, 1, 10, 20_us);
    }
  });
  const Plan plan = twin_of(program).plan;
  ASSERT_EQ(plan.threads.size(), 2U);
  EXPECT_EQ(outline_of(plan, 1).front(), "sync on another thread");
  EXPECT_EQ(outline_of(plan, 0).at(11), "sync on another thread");
  EXPECT_EQ(workload::count_of<Graph>(fixed_by("graph", plan)), 3U);
  EXPECT_THAT(outline_of(fixed_by("defer-sync", plan)), Contains("sync on another thread"));
}

TEST(Twin, AnEventThatTheRecordingDoesNotNameComesFromTheTiming) {
  Program program({.names_arguments = false});
  program.passes(5, [](Program& pass) {
    pass.kernel(1, 500_us, few_blocks());
    pass.wait_event(2, pass.record_event(1));
    pass.kernel(2, 500_us, few_blocks());
  });
  EXPECT_THAT(outline_of(twin_of(program).plan),
              ElementsAre(small_kernel, "record 1 in 0", "wait for record 1 in 1", "kernel 4x256+0 in 1", "sync"));
}

TEST(Twin, PinningTakesAwayPyTorchsWaitForAnUploadButNotTheProgramsOwn) {
  for (const bool pytorch : {true, false}) {
    Program program;
    program.trace().provenance.framework = pytorch ? "pytorch" : "";
    loop(program, 6, [](Program& step) {
      step.upload(1, mebibyte, MemoryKind::pageable);
      step.sync(1);
      step.kernel(1, 1_ms, few_blocks());
    });
    EXPECT_EQ(workload::count_of<Sync>(fixed_by("pin", twin_of(program).plan)), pytorch ? 0U : 1U);
  }
}

TEST(Twin, ALongPageableCopyKeepsItsRecordedTimeUntilItIsPinned) {
  Program program;
  loop(program, 6, [](Program& step) {
    step.upload(1, 25'000'000, MemoryKind::pageable);
    step.kernel(1, 1_ms, few_blocks());
  });
  const Plan plan = twin_of(program).plan;
  EXPECT_THAT(outline_of(plan), ElementsAre("implied sync in 0", "copy 25000000 pageable to device in 0",
                                            "implied sync in 0", small_kernel));
  EXPECT_NEAR(plan.threads[0][2].pace, 2_ms, 5_us);
  const Steps pinned = fixed_by("pin", plan).threads[0];
  ASSERT_EQ(pinned.size(), 2U);
  EXPECT_LT(pinned[0].pace + pinned[1].pace, 10_us);
}

TEST(Twin, AValueThatIsReadBackIsWaitedForEvenOncePinned) {
  Program program;
  loop(program, 6, [](Program& step) {
    step.kernel(1, 1_ms, few_blocks());
    step.download(1, 4, MemoryKind::pageable);
  });
  const Plan plan = twin_of(program).plan;
  EXPECT_THAT(outline_of(fixed_by("pin", plan)),
              ElementsAre(small_kernel, "copy 4 device to pinned in 0", "sync in 0"));
  EXPECT_THAT(outline_of(fixed_by("defer-sync", plan)), ElementsAre(small_kernel, "copy 4 device to pinned in 0"));
}

TEST(Twin, ADeferredWaitStillOrdersTheStreams) {
  Program program;
  loop(program, 6, [](Program& step) {
    step.kernel(1, 1_ms, few_blocks());
    step.sync(1);
    step.kernel(2, 1_ms, few_blocks());
    step.sync(2);
  });
  EXPECT_THAT(outline_of(fixed_by("defer-sync", twin_of(program).plan)),
              ElementsAre(small_kernel, "record 1 in 0", "wait for record 1 in 1", "kernel 4x256+0 in 1",
                          "record 2 in 1", "wait for record 2 in 0"));
}

TEST(Twin, APoolTakesAwayTheTimeAndTheWaitOfARelease) {
  Program program;
  loop(program, 6, [](Program& step) {
    step.call("cudaMalloc", 70_us);
    step.kernel(1, 1_ms, few_blocks());
    step.release();
  });
  const Plan plan = twin_of(program).plan;
  EXPECT_THAT(outline_of(plan), ElementsAre("allocate in 0", small_kernel, "implied sync", "release in 0"));
  EXPECT_EQ(plan.threads[0][0].pace, 70_us);
  EXPECT_EQ(plan.threads[0][3].pace, 52_us);
  const Plan pooled = fixed_by("pool", plan);
  EXPECT_THAT(outline_of(pooled), ElementsAre("allocate in 0", small_kernel, "release in 0"));
  EXPECT_EQ(pooled.threads[0][0].pace + pooled.threads[0][2].pace, 0);
}

TEST(Twin, AnAllocationWithNoReleaseIsNotTakenForWorkThatALoaderCouldDo) {
  for (const bool allocates : {true, false}) {
    Program program;
    program.passes(5, [&](Program& pass) {
      allocates ? static_cast<void>(pass.call("cudaMalloc", 8_ms)) : pass.host(8_ms);
      launch_many(pass, 1, 3);
    });
    const twin::Twin twin = twin_of(program);
    EXPECT_EQ(twin.stalls_in_calls, allocates);
    EXPECT_EQ(twin.notes.size(), allocates ? 1U : 0U);
  }
}

TEST(Twin, AStrategyThatAFindingAdvisesSaysWhyItWasNotTried) {
  Program program;
  program.passes(5, [](Program& pass) { launch_many(pass, 1, 50, 20_us); });
  const analysis::Tried tried{.trials = {{.strategy = baseline_name, .pass_ns = program.pass_time(), .verified = true}},
                              .inapplicable = {{"pin", "", "nothing is pageable"}, {"graph", "", "it is too short"}}};
  const Report report = analysis::analyze(program.finish(), {}, tried);
  EXPECT_EQ(find(report, "launch-bound")->basis, Basis::predicted);
  ASSERT_EQ(report.trials.size(), 2U);
  EXPECT_EQ(report.trials[1].skipped, "it is too short");
}

TEST(Twin, AHostFunctionLastsAsLongAsItHeldItsStream) {
  Program program;
  program.passes(5, [](Program& pass) {
    pass.kernel(1, 1_ms, few_blocks());
    pass.host_function(1, 300_us);
    pass.kernel(1, 1_ms, few_blocks());
  });
  const Plan plan = twin_of(program).plan;
  EXPECT_NEAR(plan.threads[0].at(1).as<HostWork>()->duration, 300_us, 3_us);
  EXPECT_THAT(outline_of(fixed_by("events", plan), 1), ElementsAre("sync on another thread", "host"));
}

TEST(Twin, AHostFunctionIsNotChargedWithWaitingForOtherStreams) {
  Program program;
  program.passes(5, [](Program& pass) {
    for (const Index stream : {1, 2, 3}) {
      pass.kernel(stream, 1_ms, few_blocks());
      pass.host_function(stream, stream * 300_us);
      pass.kernel(stream, 1_ms, few_blocks());
    }
  });
  const Plan plan = twin_of(program).plan;
  EXPECT_EQ(workload::count_of<HostWork>(plan), 3U);
  for_each_action<HostWork>(plan, [](const HostWork& work) { EXPECT_NEAR(work.duration, 300_us, 15_us); });
}

TEST(Twin, KernelsDoNotPayTwiceForSharingTheSms) {
  Program program;
  program.passes(5, [](Program& pass) {
    const Nanos first_ends = pass.kernel(1, 600_us).end;
    pass.kernel(2, 600_us).start = first_ends - 400_us;  // its blocks move in as the first one's drain
    pass.sync_device();
    pass.kernel(1, 600_us);
    pass.kernel(2, 300_us, few_blocks(16));
  });
  const Steps steps = twin_of(program).plan.threads[0];
  EXPECT_NEAR(steps.at(1).as<Kernel>()->duration, 600_us, 2_us);
  EXPECT_EQ(steps.at(1).as<Kernel>()->grid, 1056U);
  EXPECT_EQ(steps.at(3).as<Kernel>()->grid, 792U);
  EXPECT_EQ(steps.at(4).as<Kernel>()->grid, 16U);
}

TEST(Twin, OfAChosenSpanHasTheWorkThatWasIssuedBeforeIt) {
  Program program;
  for (int launch = 0; launch < 10; ++launch) program.kernel(1, 1_ms, few_blocks());
  program.sync(1);
  const twin::Twin twin = twin::make_twin(program.finish(), {.from = 5_ms, .to = 8_ms}, twin::Extent::one_iteration);
  EXPECT_THAT(outline_of(twin.plan), ElementsAre(small_kernel, small_kernel, small_kernel));
  EXPECT_EQ(twin.recorded_ns, 3_ms);
}

TEST(Twin, KeepsTheConnectionSettingsAndIsScaledToASmallerGpu) {
  Program program;
  program.trace().machine.settings = CudaSettings{{copy_connections_variable, "1"}};
  program.passes(5, [](Program& pass) { pass.kernel(1, 1_ms, {.shared_bytes = 200 * 1024}); });
  twin::Twin twin = twin_of(program);
  EXPECT_EQ(twin.plan.environment, program.trace().machine.settings);
  twin::fit_to_gpu(twin, {.shared_bytes_per_block_opt_in = 64 * 1024});
  EXPECT_EQ(twin.plan.threads[0][0].as<Kernel>()->shared_bytes, 64 * kibibyte);
  EXPECT_THAT(twin.notes, Contains(HasSubstr("scaled down to 64 KiB")));
}

TEST(Twin, ThereIsNoneWithoutWorkOrWithoutItsCalls) {
  Program program;
  EXPECT_THAT(workload::refusal_of([&] { twin_of(program); }), HasSubstr("no GPU work"));
  program.passes(5, [](Program& pass) { launch_many(pass, 1, 3); });
  for (Operation& operation : program.trace().operations) operation.call = no_index;
  EXPECT_THAT(workload::refusal_of([&] { twin_of(program); }), HasSubstr("lacks the calls"));
}

TEST(Twin, OfEachRecordedRunIsSoundAndCanBeWritten) {
  std::size_t twins = 0;
  for (const auto& file : std::filesystem::directory_iterator(fixture("runs"))) {
    SCOPED_TRACE(file.path().string());
    const twin::Twin twin = twin::make_twin(store::read_recording(file.path()), {}, twin::Extent::one_iteration);
    const Plan read = workload::parse_workload(workload::write_workload(twin.plan, {}), "twin.toml").plan;
    EXPECT_EQ(outline_of(read), outline_of(twin.plan));
    ++twins;
  }
  EXPECT_GT(twins, 20U);
}

TEST(WorkloadWriter, FoldsRepeatsWithinRepeatsButNotTimesThatDiffer) {
  Program program;
  program.passes(5, [](Program& pass) {
    for (int layer = 0; layer < 12; ++layer) {
      for (int piece = 0; piece < 50; ++piece) pass.upload(1, 4 * kibibyte);
      for (const Nanos time : {10_us, 11_us, 12_us, 11_us, 400_us})
        pass.kernel(1, time, {.name = "scale", .blocks = 4});
    }
  });
  const twin::Twin twin = twin_of(program);
  const std::string text = workload::write_workload(twin.plan, {.title = "a \"b\"\n", .names = twin.names});
  EXPECT_LT(std::ranges::count(text, '\n'), 30) << text;
  for (const char* part :
       {"times = 12", "times = 50", "times = 4", "lasts = \"10.87us\"", "lasts = \"399.9us\"", "# scale"})
    EXPECT_THAT(text, HasSubstr(part));
  EXPECT_EQ(outline_of(workload::parse_workload(text, "twin.toml").plan), outline_of(twin.plan));
}

TEST(LoopStrategies, LostWorkIsNoticed) {
  Program program;
  const Plan plan = twin_of(program.passes(5, [](Program& pass) {
                      pass.upload(1, mebibyte);
                      launch_many(pass, 1, 3);
                    })).plan;
  for (const std::ptrdiff_t place : {0, 1}) {
    Plan less = plan;
    less.threads[0].erase(less.threads[0].begin() + place);
    EXPECT_FALSE(workload::does_the_same_work(plan, less));
  }
}

TEST(WholeLaunch, AGridOfManyWavesStillLastsItsTime) {
  constexpr std::uint32_t resident = 1000;
  for (const std::uint32_t grid : {1U, 1000U, 1001U, 4500U, 3'000'000U}) {
    for (const Nanos duration : {8_us, 120_us, 5_ms}) {
      const Kernel spun = gpu::share_out_duration({.grid = grid, .duration = duration}, resident, 1_us);
      const Nanos waves = (spun.grid + resident - 1) / resident;
      EXPECT_NEAR(waves * spun.duration + 1_us, duration, 1_us) << grid;
      EXPECT_TRUE(spun.grid == grid || grid > resident);
    }
  }
  EXPECT_EQ(gpu::share_out_duration({.duration = 900}, resident, 1_us).duration, 0);
}

TEST(WholeLaunch, SharedMemoryStandsInForRegisters) {
  const Gpu h100{.max_threads_per_sm = 2048,
                 .max_blocks_per_sm = 32,
                 .registers_per_sm = 65536,
                 .shared_bytes_per_block_opt_in = 227 * 1024,
                 .shared_bytes_per_sm = 228 * 1024,
                 .reserved_shared_bytes_per_block = 1024};
  const auto padded = [&](std::uint32_t registers) {
    return gpu::shared_bytes_for_registers({.block = 256, .duration = 1_ms, .registers = registers}, h100);
  };
  EXPECT_EQ(padded(32), 0U);
  EXPECT_EQ(padded(128), 113 * kibibyte);  // two blocks an SM
  EXPECT_EQ(padded(255), 227 * kibibyte);
}

}  // namespace
}  // namespace dispatchprobe::test

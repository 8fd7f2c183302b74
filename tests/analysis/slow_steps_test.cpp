#include "analysis/analyze.hpp"
#include "analysis/loops.hpp"
#include "analysis/window/loops.hpp"

namespace dispatchprobe::test {
namespace {

Program saving_every_eighth() {
  Program program;
  repeat(48, [&](Index step) {
    layers(program, 40, 250_us);
    program.sync(1);
    repeat(step % 8 == 5 ? 20 : 0, [&](Index) {
      program.download(1, kibibyte, MemoryKind::pageable);
      program.host(2_ms);
    });
  });
  return program;
}

TEST(SlowSteps, ACheckpointIsCountedWithItsPeriod) {
  const Report report = saving_every_eighth().report();
  const StepFigures& steps = report.steps.value();
  EXPECT_EQ(steps.all.size(), 48U);
  ASSERT_EQ(steps.slow.size(), 6U);
  EXPECT_EQ(steps.slow[0].cause, Cause::host);
  EXPECT_NEAR(static_cast<double>(steps.latency.p50_ns), 10e6, 2e5);
  EXPECT_NEAR(static_cast<double>(steps.latency.p99_ns), 50e6, 1e6);
  ASSERT_THAT(problems(report), ElementsAre("slow-steps"));
  EXPECT_THAT(report.findings[0].headline, HasSubstr("every 8th"));
  EXPECT_NEAR(per_iteration(report, report.findings[0].after_ns.value()), 10.1e6, 3e5);
  for (const Finding& finding : report.findings) EXPECT_THAT(finding.summary, Not(HasSubstr("times a step")));
}

TEST(SlowSteps, ATwinOfTheUsualStepDoesNotHideThem) {
  Program program;
  repeat(60, [&](Index step) {
    program.range("step", [&] {
      layers(program, 8, 100_us);
      if (step % 10 == 4) program.call("cudaMalloc", 40_ms);
      program.sync(1);
    });
  });
  const analysis::Tried tried{.outcome = {.recorded_ns = 820_us, .reproduced_ns = 820_us},
                              .trials = {{.strategy = baseline_name, .pass_ns = 820_us, .speedup = 1, .verified = true},
                                         {.strategy = "pool", .pass_ns = 820_us, .speedup = 1, .verified = true}}};
  EXPECT_THAT(problems(analysis::analyze(program.finish(), {}, tried)), ElementsAre("slow-steps", "alloc-stall"));
}

TEST(SlowSteps, AHiccupIsNotCountedWithALongPause) {
  Program program;
  repeat(200, [&](Index request) {
    if (request % 50 != 21) program.sleep(8_ms);  // or it was queued behind the pause
    program.upload(1, mebibyte);
    program.host(request % 50 == 20 ? 200_ms : request == 33 || request == 140 ? 3_ms : 0);
    layers(program, 4, 150_us);
    if (request == 90) program.sleep(2_ms);  // for a lock
    layers(program, 4, 150_us);
    program.sync(1);
  });
  EXPECT_THAT(program.report().findings.at(0).headline, HasSubstr("every 50th takes 201 ms"));
}

TEST(SlowSteps, ComeAfterTheFaultOfEveryStepThatTheyHaveMoreOf) {
  Program program;
  repeat(40, [&](Index frame) {
    program.sleep(15_ms);
    program.kernel(1, 100_us);
    program.download(1, (frame % 10 == 5 ? 192 : 48) * mebibyte, MemoryKind::pageable);
  });
  EXPECT_THAT(problems(program.report()), ElementsAre("pageable-copy", "slow-steps"));
}

TEST(SlowSteps, FramesThatWaitBehindAnotherThreadsKernelNameIt) {
  const Report report = camera(true, [](Program& program, Index frame) {
                          program.sleep(9_ms);
                          if (frame % 40 != 20) return;
                          program.switch_to_thread(1);
                          program.kernel(2, 6_ms, {.name = "recalibrate", .blocks = 100'000});
                          program.switch_to_thread(0);
                        }).report();
  ASSERT_THAT(problems(report), ElementsAre("slow-steps"));
  EXPECT_THAT(report.findings[0].summary, HasSubstr("5 waited behind kernel 'recalibrate'"));
  EXPECT_EQ(report.findings[0].strategy, "priority");
  EXPECT_EQ(report.steps.value().slow.at(0).blocker, "recalibrate");
}

TEST(SlowSteps, ThatWaitForTheWholeDeviceAreToldToWaitForTheirStream) {
  const auto ticks = [](bool for_device) {
    Program program;
    repeat(200, [&](Index tick) {
      program.sleep(8_ms);
      program.kernel(1, 100_us);
      if (tick % 23 == 17) program.kernel(2, 5_ms, {.name = "bake"});
      for_device ? program.sync_device() : program.sync(1);
    });
    return program.report();
  };
  const Report report = ticks(true);
  ASSERT_THAT(problems(report), ElementsAre("slow-steps"));
  EXPECT_EQ(report.findings[0].strategy, "events");
  EXPECT_THAT(report.findings[0].summary, HasSubstr("'bake' on stream"));
  const Report fixed = ticks(false);
  EXPECT_THAT(problems(fixed), IsEmpty());
  EXPECT_LT(fixed.steps.value().latency.p99_ns, 1_ms);
}

// Every 40th request sleeps between its launches, in this function, while another thread runs.
Finding of_requests_that_sleep_in(const char* callee) {
  Program program;
  Trace& trace = program.trace();
  for (const char* name : {"torch.Sequential.forward", callee}) {
    trace.stacks.push_back({{.line = 7, .python = true, .callee = static_cast<NameId>(trace.names.size())}});
    trace.names.emplace_back(name);
  }
  repeat(300, [&](Index request) {
    program.sleep(4_ms);
    program.upload(1, mebibyte);
    repeat(12, [&](Index) {
      if (request % 40 == 20) {
        trace.host_samples.push_back({program.now() + 2_ms, 0, 1});
        program.sleep(5_ms, 1);
      }
      program.kernel(1, 50_us);
    });
    program.sync(1);
  });
  for (Call& call : trace.calls) call.stack = 0;
  const Report report = program.report();
  EXPECT_GT(report.steps.value().latency.max_ns, 60_ms);
  return report.findings.at(0);
}

TEST(SlowSteps, ThatSleepForAnotherThreadAreNotToldToUseOne) {
  EXPECT_THAT(of_requests_that_sleep_in("torch.Sequential.forward").advice, HasSubstr("interpreter lock"));
  EXPECT_EQ(of_requests_that_sleep_in("queue.Queue.get").strategy, "prefetch");
}

TEST(SlowSteps, ThatBuildAGraphAreToldToKeepIt) {
  Program program;
  repeat(200, [&](Index request) {
    program.sleep(4_ms);
    program.range("request", [&] {
      if (request * request % 7 == 1) {
        program.host(4_ms);
        program.call("cudaGraphInstantiateWithFlags", 300_us);
      }
      program.graph(1, 20, 20_us);
      program.sync(1);
    });
  });
  const Finding finding = program.report().findings.at(0);
  EXPECT_EQ(finding.strategy, "graph-update");
  EXPECT_GT(finding.speedup, 3);
}

TEST(SlowSteps, DoNotClaimWhatTheirCureGainsInEveryStep) {
  Program program;
  repeat(120, [&](Index step) {
    program.range("step", [&] {
      program.call("cudaMalloc", step % 50 == 40 ? 6_ms : 500_us);
      layers(program, 4, 50_us);
      program.sync(1);
    });
  });
  const Report report = program.report();
  EXPECT_EQ(problems(report).at(0), "alloc-stall");
  ASSERT_NE(find(report, "slow-steps"), nullptr);
  EXPECT_NEAR(find(report, "slow-steps")->speedup.value(), 1.12, 0.03);
}

TEST(SlowSteps, AreNotAveragedIntoTheWaitsOfEveryStep) {
  Program program;
  repeat(120, [&](Index step) {
    program.range("step", [&] {
      layers(program, 4, 500_us);
      program.download(1, 4, MemoryKind::pageable);
      program.host(step % 40 == 20 ? 30_ms : 1_ms);
    });
  });
  const Report report = program.report();
  ASSERT_NE(find(report, "sync-stall"), nullptr);
  EXPECT_THAT(find(report, "sync-stall")->summary, HasSubstr("idles for 1.0"));
}

TEST(SlowSteps, HoldTheCompilingOfTheirOwnCode) {
  Program program;
  repeat(60, [&](Index step) {
    const bool compiles = step == 20 || step == 21;
    if (compiles) program.range("XlaCompile", [&] { program.host(200_ms); });
    program.upload(1, kibibyte);
    if (step == 20) program.memset(1);
    layers(program, 20, 50_us);
    program.sync(1);
  });
  EXPECT_NEAR(static_cast<double>(program.report().steps.value().latency.max_ns), 201e6, 2e6);
}

TEST(SlowSteps, KeepTheirManyWaitsOutOfTheCountForAStep) {
  Program program;
  repeat(80, [&](Index step) {
    program.range("step", [&] {
      layers(program, 4, 500_us);
      program.sync(1);
      repeat(step % 40 == 20 ? 60 : 0, [&](Index) { program.download(1, 4 * mebibyte, MemoryKind::pageable); });
      program.host(1_ms);
    });
  });
  const Report report = program.report();
  ASSERT_NE(find(report, "sync-stall"), nullptr);
  EXPECT_THAT(find(report, "sync-stall")->summary, testing::ContainsRegex("once a step.*as at cudaStreamSynchronize"));
}

TEST(SlowSteps, AThreadsUsualStepIsNotSlowBesideAnothersStall) {
  analysis::Loop loop{.by_thread = true};
  repeat(400, [&](Index step) {
    const Nanos length = step == 200 ? 30_ms : step == 201 ? 900_us : step % 4 == 3 ? 700_us : 200_us;
    loop.steps.push_back({.span = {step * 1_ms, step * 1_ms + length}, .thread = step % 4});
  });
  EXPECT_THAT(analysis::find_slow_steps(loop), ElementsAre(testing::Field(&analysis::SlowIteration::index, 200),
                                                           testing::Field(&analysis::SlowIteration::index, 201)));
}

}  // namespace
}  // namespace dispatchprobe::test

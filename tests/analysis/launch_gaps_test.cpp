#include <algorithm>

#include "analysis/analyze.hpp"
#include "analysis/expectations.hpp"
#include "analysis/graph/graph.hpp"

namespace dispatchprobe::test {
namespace {

Program chain(int count, Nanos time) {
  return Program().passes(5, [=](Program& program) { repeat(count, [&](Index) { program.kernel(1, time); }); });
}

Program chain_as_graph(int count, Nanos time) {
  return Program().passes(5, [=](Program& program) { program.graph(1, count, time, 0); });
}

TEST(LaunchBound, ShortKernelsWaitForTheHost) {
  const Finding finding = expect_cured("launch-bound", chain(500, 1_us), chain_as_graph(500, 1_us));
  EXPECT_EQ(finding.strategy, "graph");
  EXPECT_THAT(finding.obstacles, IsEmpty());
  EXPECT_EQ(find(chain(500, 1_us).report(), "kernel-gaps"), nullptr);
}

TEST(LaunchBound, AdviceIsSpeltForTheFrameworkAndTheVendor) {
  Program program = chain(100, 1_us);
  EXPECT_THAT(program.report().findings.at(0).advice, HasSubstr("cudaGraphLaunch"));
  program.trace().machine.vendor = Vendor::amd;
  EXPECT_THAT(program.report().findings.at(0).advice,
              testing::AllOf(HasSubstr("hipGraphLaunch"), Not(HasSubstr("cuda"))));
  program.trace().provenance.framework = "pytorch";
  EXPECT_THAT(program.report().findings.at(0).advice, HasSubstr("torch.cuda.graph"));
}

TEST(LaunchBound, ChangingShapesAndReadBacksAreObstacles) {
  std::uint32_t blocks = 200;
  const Program decoding = Program().passes(6, [&](Program& program) {
    repeat(100, [&](Index) { program.kernel(1, 1_us, {.blocks = blocks}); });
    program.download(1, 8);
    ++blocks;
  });
  EXPECT_THAT(decoding.report().findings.at(0).obstacles,
              ElementsAre(HasSubstr("shapes change"), HasSubstr("read back")));
}

TEST(LaunchBound, NoGraphIsAdvisedForWorkThatNeverRepeatsOrIsInGraphs) {
  Program once;
  repeat(200, [&](Index index) { once.kernel(1, 1_us, {.name = "step" + std::to_string(index)}); });
  const Program graphs =
      Program().passes(5, [](Program& program) { repeat(100, [&](Index) { program.graph(1, 2, 1_us); }); });
  for (const Report& report : {once.report(), graphs.report()}) {
    EXPECT_EQ(report.findings.at(0).code, "launch-bound");
    EXPECT_EQ(report.findings.at(0).strategy, "fuse");
  }
}

TEST(LaunchBound, AFullQueueIsNotASlowHost) {
  const Program backed_up = Program().passes(3, [](Program& program) {
    std::vector<Nanos> ends;
    repeat(3000, [&](Index index) {
      const Nanos room_at = index < 1024 ? 0 : ends[index - 1024];
      ends.push_back(program.kernel(1, 100_us, {.call_time = std::max(4_us, room_at + 1_us - program.now())}).end);
    });
  });
  const Trace trace = backed_up.finish();
  const analysis::Graph graph = analysis::build_graph(trace, analysis::find_window(trace, {}, {}).value());
  EXPECT_GT(std::ranges::count(graph.steps, analysis::Wait::full_queue, &analysis::Step::wait), 3 * 1900);
  EXPECT_EQ(backed_up.report().findings.at(0).code, "kernel-bound");
}

TEST(LaunchBound, ForkAndJoinKeepTheirOrderInAGraph) {
  for (const bool names_arguments : {true, false}) {
    const Report report = Program({.names_arguments = names_arguments})
                              .passes(4,
                                      [](Program& program) {
                                        repeat(50, [&](Index) {
                                          program.kernel(1, 2_us, few_blocks());
                                          program.wait_event(2, program.record_event(1));
                                          program.kernel(2, 2_us, few_blocks());
                                          program.wait_event(1, program.record_event(2));
                                        });
                                      })
                              .report();
    EXPECT_THAT(problems(report), ElementsAre("launch-bound"));
    EXPECT_NEAR(per_iteration(report, report.findings.at(0).after_ns.value()), 215e3, 10e3);
  }
}

TEST(KernelGaps, BoundariesBetweenQueuedKernelsAddUp) {
  const Finding finding = expect_cured("kernel-gaps", chain(500, 5_us), chain_as_graph(500, 5_us));
  EXPECT_EQ(finding.strategy, "pdl");
  EXPECT_EQ(std::ssize(finding.calls), number(finding, "count"));
  EXPECT_EQ(find(chain(500, 5_us).report(), "launch-bound"), nullptr);
  EXPECT_EQ(find(chain(50, 200_us).report(), "kernel-gaps"), nullptr);
}

TEST(KernelGaps, PdlCannotJoinOneGraphLaunchToTheNext) {
  const Program replays = Program().passes(5, [](Program& program) {
    repeat(50, [&](Index) {
      program.graph(1, 10, 1_us, 0);
      program.hidden_work(1, 5_us);
    });
  });
  EXPECT_EQ(find(replays.report(), "kernel-gaps"), nullptr);
}

TEST(KernelGaps, PausesBetweenTracedNodesProveNoProblem) {
  const Report report = Program().passes(5, [](Program& program) { program.graph(1, 1000, 1_us, 1'400); }).report();
  EXPECT_EQ(report.findings.at(0).code, "kernel-gaps");
  EXPECT_THAT(problems(report), IsEmpty());
}

TEST(KernelGaps, PdlIsNotAdvisedBeforeHopper) {
  Program program = chain(500, 5_us);
  program.trace().machine.gpus[0].compute_major = 8;
  EXPECT_EQ(program.report().findings.at(0).strategy, "graph");
}

Program read_back(const std::function<void(Program&)>& wait, Program::Hardware hardware = {}) {
  return Program(hardware).passes(4, [&](Program& program) {
    repeat(50, [&](Index) {
      program.kernel(1, 100_us);
      program.download(1, 4);
      program.range("check", [&] { wait(program); });
      program.host(80_us);
    });
  });
}

TEST(SyncStall, OwnsTheHostWorkThatTheWaitExposes) {
  const Program fixed = read_back([](Program&) {});
  const auto sync = [](Program& program) { program.sync(1); };
  const Finding finding = expect_cured("sync-stall", read_back(sync), fixed);
  EXPECT_THAT(finding.summary, HasSubstr("cudaStreamSynchronize in 'check'"));
  EXPECT_THAT(problems(read_back(sync).report()), ElementsAre("sync-stall"));
  expect_cured("sync-stall", read_back(sync, {.names_arguments = false}), fixed);
}

TEST(SyncStall, PinningDoesNotCureReadingAValueBack) {
  const Program pageable = Program().passes(4, [](Program& program) {
    repeat(50, [&](Index) {
      program.kernel(1, 100_us);
      program.download(1, 4, MemoryKind::pageable);
      program.host(80_us);
    });
  });
  const Finding finding = expect_cured("sync-stall", pageable, read_back([](Program&) {}));
  EXPECT_THAT(finding.obstacles, ElementsAre(HasSubstr("read back")));
  EXPECT_THAT(problems(pageable.report()), ElementsAre("sync-stall"));
}

TEST(SyncStall, AGraphLaunchThatPyTorchsProfilerSlowsIsNone) {
  Program program = Program().passes(6, [](Program& each) {
    each.hidden_work(1, 500_us);
    each.graph(1, 250, 3_us, 0);
  });
  Trace trace = program.finish();
  trace.provenance = {.tracer = Tracer::kineto, .framework = "pytorch"};
  for (const Operation& node : trace.operations) {
    Call& launch = trace.calls[node.call];
    if (launch.end - launch.start < 100_us) launch.end = node.start - 2_us;
  }
  const Report report = analysis::analyze(trace);
  EXPECT_THAT(problems(report), IsEmpty());
  EXPECT_GT(booked(report, Cause::tracer), 0.3);
}

TEST(SyncStall, PollingIsAWait) {
  expect_cured("sync-stall", read_back([](Program& program) { program.poll(1); }), read_back([](Program&) {}));
}

TEST(SyncStall, NamesTheCallSite) {
  Program program = read_back([](Program& each) { each.sync(1); });
  Trace& trace = program.trace();
  const auto name = static_cast<NameId>(trace.names.size());
  trace.names.insert(trace.names.end(), {"Solver::converged(float)", "/src/solver.cpp"});
  trace.stacks.push_back({{name, name + 1, 42}});
  for (Call& call : trace.calls) call.stack = 0;
  const Finding finding = program.report().findings.at(0);
  EXPECT_THAT(finding.summary, HasSubstr("converged (solver.cpp:42)"));
  EXPECT_EQ(trace.calls.at(finding.calls.at(0)).kind, CallKind::stream_sync);
}

TEST(SyncStall, TheWaitThatEndsABenchmarksPassIsNoFault) {
  EXPECT_THAT(problems(Program().passes(7, [](Program& program) { program.kernel(1, 12_us); }).report()), IsEmpty());
  EXPECT_THAT(
      problems(Program().passes(50, [](Program& program) { program.kernel(1, 12_us); }).with_trials({}).report()),
      IsEmpty());
}

TEST(SyncStall, BlockingLaunchesAreNamed) {
  Program program = Program().passes(4, [](Program& each) {
    repeat(50, [&](Index) {
      const Nanos end = each.kernel(1, 40_us).end + 4_us;
      each.trace().calls.back().end = end;
      each.host(end - each.now() + 10_us);
    });
  });
  EXPECT_THAT(program.report().findings.at(0).advice, HasSubstr("CUDA_LAUNCH_BLOCKING"));
}

Program two_scans(bool releases) {
  return Program().passes(4, [=](Program& program) {
    repeat(4, [&](Index index) {
      if (releases) program.call("cudaMalloc", 30_us);
      program.kernel(1 + index % 2, 5_ms, few_blocks());
      if (releases) program.release();
    });
  });
}

TEST(AllocStall, ReleasesMakeStreamsTakeTurns) {
  EXPECT_EQ(number(expect_cured("alloc-stall", two_scans(true), two_scans(false)), "drains"), 16);
  EXPECT_THAT(problems(two_scans(true).report()), ElementsAre("alloc-stall"));
}

TEST(AllocStall, HasTheSyncInWhichAPoolGivesItsMemoryBack) {
  const auto slicing = [](Nanos allocating) {
    Program program;
    repeat(40, [&](Index) {
      program.call("cudaMallocAsync", allocating);
      program.kernel(1, 400_us);
      program.call("cudaFreeAsync", 2_us);
      program.hidden_work(1, 700_us);
      program.sync(1);
    });
    return program.report();
  };
  const Report report = slicing(600_us);
  EXPECT_EQ(problems(report).at(0), "alloc-stall");
  EXPECT_LT(booked(report, Cause::unexplained), 0.01);
  EXPECT_GT(booked(slicing(2_us), Cause::unexplained), 0.4) << "a pool that kept its memory is not the cause";
}

Program loading_batches(Nanos host_time, const std::string& call = "cudaLaunchKernel") {
  return Program().passes(4, [&](Program& program) {
    repeat(10, [&](Index) {
      program.range("load batch", [&] { program.host(host_time); });
      program.kernel(1, 400_us, {.call = call});
    });
  });
}

TEST(HostStall, NamesTheRangeThatTheHostWasIn) {
  const Finding finding = expect_cured("host-stall", loading_batches(1400_us), loading_batches(0));
  EXPECT_THAT(finding.summary, HasSubstr("'load batch'"));
  EXPECT_THAT(finding.obstacles, ElementsAre(HasSubstr("4 threads")));
  EXPECT_NEAR(loading_batches(20_ms).report().findings.at(0).speedup.value(), 4, 0.2) << "the host's work remains";
  EXPECT_THAT(problems(loading_batches(300_us).report()), IsEmpty()) << "the GPU hides it";
}

TEST(HostStall, WarnsThatWorkOnADownloadCannotBeginSooner) {
  const auto obstacles = [](std::uint64_t downloaded) {
    Program program;
    program.passes(10, [&](Program& pass) {
      pass.upload(1, 4 * mebibyte);
      pass.kernel(1, 1_ms);
      pass.download(1, downloaded);
      pass.sync(1);
      pass.host(20_ms);
    });
    const Report report = program.report();
    return testing::PrintToString(find(report, "host-stall")->obstacles);
  };
  EXPECT_THAT(obstacles(4 * mebibyte), HasSubstr("keep the data there"));
  EXPECT_THAT(obstacles(2 * mebibyte), Not(HasSubstr("keep the data there")));
}

TEST(HostStall, YieldsToTheWaitThatExposesIt) {
  const Report report = Program()
                            .passes(20,
                                    [](Program& program) {
                                      program.host(1_ms);
                                      program.graph(1, 100, 30_us);
                                    })
                            .report();
  EXPECT_THAT(problems(report), ElementsAre("sync-stall"));
  EXPECT_NE(find(report, "host-stall"), nullptr);
  EXPECT_NEAR(booked(report, Cause::host), 0.25, 0.01);
}

TEST(HostStall, ALateLaunchIsLateWhateverItsCallIsNamed) {
  for (const char* call : {"cuLaunchKernelEx", "cudaLaunchSomethingNew"}) {
    const Report report = loading_batches(5_ms, call).report();
    EXPECT_THAT(problems(report), ElementsAre("host-stall")) << call;
    EXPECT_GT(booked(report, Cause::host), 0.9) << call;
  }
}

TEST(HostStall, WaitingForAnotherThreadsLaunchesIsNoStall) {
  const Program training = Program().passes(4, [](Program& program) {
    for (const Index thread : {0U, 1U, 0U}) {
      program.switch_to_thread(thread);
      repeat(300, [&](Index) { program.kernel(1, 1_us); });
    }
  });
  EXPECT_EQ(find(training.report(), "host-stall"), nullptr);
  expect_cured("launch-bound", training, chain_as_graph(900, 1_us));
}

Program with_callbacks(Nanos time, Program::Hardware hardware = {}) {
  return Program(hardware).passes(4, [=](Program& program) {
    repeat(10, [&](Index) {
      program.kernel(1, 300_us);
      if (time > 0) program.host_function(1, time);
    });
  });
}

TEST(CallbackStall, AHostFunctionHoldsItsStream) {
  expect_cured("callback-stall", with_callbacks(400_us), with_callbacks(0));
  expect_cured("callback-stall", with_callbacks(400_us, {.names_arguments = false}), with_callbacks(0));
  EXPECT_GT(booked(with_callbacks(400_us).report(), Cause::callback), 0.5);
  EXPECT_EQ(find(with_callbacks(2_us).report(), "callback-stall"), nullptr);
}

TEST(CallbackStall, AWaitThatSitsOutAHostFunctionIsNoSyncStall) {
  const Program program = Program().passes(7, [](Program& each) {
    each.kernel(1, 1_ms);
    each.host_function(1, 400_us);
  });
  EXPECT_THAT(problems(program.report()), ElementsAre("callback-stall"));
  EXPECT_EQ(find(program.report(), "sync-stall"), nullptr);
}

TEST(GraphRebuild, OwnsTheCapturedLaunches) {
  const Program rebuilt = Program().passes(5, [](Program& program) {
    program.call("cudaStreamBeginCapture", 5_us);
    repeat(300, [&](Index) { program.call("cudaLaunchKernel", 1_us); });
    program.call("cudaStreamEndCapture", 5_us);
    program.call("cudaGraphInstantiate", 900_us);
    program.graph(1, 300, 1_us, 0);
    program.call("cudaGraphExecDestroy", 20_us);
  });
  const Program updated = Program().passes(5, [](Program& program) {
    repeat(300, [&](Index) { program.call("cudaGraphExecKernelNodeSetParams", 500); });
    program.graph(1, 300, 1_us, 0);
  });
  expect_cured("graph-rebuild", rebuilt, updated);
  EXPECT_EQ(find(rebuilt.report(), "launch-bound"), nullptr);
}

Program loading_in_pass(int slow_pass) {
  int pass = 0;
  return Program().passes(6, [&](Program& program) {
    repeat(10, [&](Index) { program.kernel(1, 200_us); });
    if (pass++ == slow_pass) program.kernel(1, 1_us, {.name = "rare", .call_time = 30_ms});
  });
}

TEST(LazyLoading, CountsOnlyInStepsThatTheUserChose) {
  const Report chosen = analysis::analyze(loading_in_pass(3).finish(), {.range = "pass"});
  EXPECT_THAT(problems(chosen), testing::Contains("lazy-loading"));
  EXPECT_THAT(find(chosen, "lazy-loading")->summary, HasSubstr("'rare'"));
  EXPECT_THAT(problems(loading_in_pass(3).report()), IsEmpty()) << "once is start-up, wherever it falls";
  EXPECT_EQ(find(loading_in_pass(0).report(), "lazy-loading"), nullptr);
}

Program batched(Nanos held, DriverModel model) {
  Program program;
  program.trace().machine.driver_model = model;
  return program.passes(5, [=](Program& each) {
    repeat(20, [&](Index index) {
      each.kernel(1, 60_us, {.delay = index == 0 ? held : 0});
      each.host(46_us);
    });
  });
}

TEST(DriverBatching, SpacedLaunchesStartInABurst) {
  expect_cured("driver-batching", batched(1_ms, DriverModel::wddm), batched(0, DriverModel::wddm));
  EXPECT_GT(booked(batched(1_ms, DriverModel::wddm).report(), Cause::driver), 0.4);
}

TEST(DriverBatching, AHostThatAlreadyWaitsIsNotToldToFlush) {
  Program program;
  program.trace().machine.driver_model = DriverModel::wddm;
  const Report report = program.passes(9, [](Program& each) { each.kernel(1, 100_us, {.delay = 1_ms}); }).report();
  ASSERT_NE(find(report, "driver-batching"), nullptr);
  EXPECT_THAT(find(report, "driver-batching")->strategy, IsEmpty());
}

TEST(DriverBatching, SubmissionTimesTellItFromASharedGpu) {
  Program program = batched(1_ms, DriverModel::wddm);
  for (Operation& operation : program.trace().operations)
    operation.submitted = program.trace().calls[operation.call].end;
  EXPECT_THAT(problems(program.report()), ElementsAre("gpu-shared"));
}

Program time_sliced(Nanos slice) {
  return Program().passes(4, [=](Program& program) {
    repeat(20, [&](Index index) { program.kernel(1, 500_us, {.delay = index % 4 == 3 ? slice : 0}); });
  });
}

TEST(GpuShared, ReadyWorkWaitsWithNothingAheadOfIt) { expect_cured("gpu-shared", time_sliced(2_ms), time_sliced(0)); }

TEST(GpuShared, IsNotHiddenByOneHostFunction) {
  Program program = time_sliced(2_ms);
  program.passes(1, [](Program& each) {
    each.host_function(1, 20_us);
    each.kernel(1, 1_ms);
  });
  EXPECT_THAT(problems(analysis::analyze(program.finish(), {.whole = true})), ElementsAre("gpu-shared"));
}

TEST(GpuShared, LateSubmissionTimesDoNotMakeItTheDrivers) {
  Program program = time_sliced(2_ms);
  for (Operation& operation : program.trace().operations) operation.submitted = operation.start - 700;
  EXPECT_THAT(problems(program.report()), ElementsAre("gpu-shared"));
}

TEST(UnseenWork, IsNeverIdleTime) {
  const Program children = Program().passes(5, [](Program& program) {
    repeat(4, [&](Index) {
      program.kernel(1, 5_us, {.name = "parent"});
      program.hidden_work(1, 3_ms);
    });
  });
  const Program loop = Program().passes(5, [](Program& program) {
    program.graph(1, 2, 5_us);
    program.hidden_work(1, 3_ms);
  });
  for (const Report& report : {children.report(), loop.report()}) {
    EXPECT_THAT(report.findings, IsEmpty());
    EXPECT_GT(booked(report, Cause::unexplained), 0.9);
    EXPECT_LT(report.gaps.total_ns, 100_us);
    EXPECT_THAT(report.warnings, ElementsAre(HasSubstr("leaves no record")));
  }
}

TEST(SyncStall, AResultThatIsReadAStepLaterHidesOnlyAStepOfHostWork) {
  Program program;
  repeat(100, [&](Index step) {
    program.host(step < 50 ? 600_us : 3_ms);
    program.kernel(1, 2_ms);
    program.sync(1);
  });
  const Report report = program.report();
  EXPECT_NEAR(per_iteration(report, find(report, "sync-stall")->after_ns.value()), 2.5e6, 0.1e6);
}

TEST(LaunchBound, WarnsThatAGraphWouldHoldTheCollectives) {
  const auto obstacles_with = [](const char* last_kernel) {
    const auto step = [&](Program& program) {
      repeat(200, [&](Index) { program.kernel(1, 1_us); });
      program.kernel(1, 1_us, {.name = last_kernel});
    };
    return Program().passes(6, step).report().findings.at(0).obstacles;
  };
  EXPECT_THAT(obstacles_with("ncclDevKernel_AllReduce_Sum_f32_RING_LL"), ElementsAre(HasSubstr("collectives")));
  EXPECT_THAT(obstacles_with("scale"), IsEmpty());
}

TEST(SyncStall, OwnsTheWholeRoundTripOfANumber) {
  const auto report_with = [](std::uint64_t uploaded) {
    Program program;
    repeat(100, [&](Index) {
      program.upload(1, uploaded);
      program.host(300_us);
      program.kernel(1, 40_us);
      program.download(1, 4);
      program.sync(1);
      program.host(300_us);
    });
    return program.report();
  };
  const Report trip = report_with(4);
  EXPECT_THAT(problems(trip), testing::Contains("sync-stall"));
  EXPECT_THAT(find(trip, "sync-stall")->summary, HasSubstr("Single numbers"));
  for (const Finding& finding : report_with(4 * kibibyte).findings)
    EXPECT_THAT(finding.summary, Not(HasSubstr("Single numbers")));
}

}  // namespace
}  // namespace dispatchprobe::test

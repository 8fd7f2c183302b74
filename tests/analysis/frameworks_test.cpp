#include "analysis/analyze.hpp"
#include "analysis/expectations.hpp"
#include "analysis/kernel_names.hpp"
#include "formats/builder/framework.hpp"

namespace dispatchprobe::test {
namespace {

using testing::Contains;

// Each step launches these kernels in turn, far more slowly than they run.
Program starved(std::string framework, const std::vector<std::string>& kernels, bool reads_back = false) {
  Program program;
  program.trace().provenance.framework = std::move(framework);
  program.passes(8, [&](Program& step) {
    repeat(60, [&](Index index) {
      step.host(20_us);
      step.kernel(1, 2_us, {.name = kernels[index % kernels.size()]});
    });
    if (reads_back) step.download(1, 8, MemoryKind::pageable);
  });
  return program;
}

Finding launch_bound_in(const Program& program) {
  const Report report = program.report();
  const Finding* found = find(report, "launch-bound");
  return found == nullptr ? Finding{} : *found;
}

TEST(Advice, IsInTheFrameworksOwnWords) {
  for (const auto& [framework, kernel, words] : {std::tuple("", "work", "cudaStreamBeginCapture"),
                                                 {"pytorch", "at::native::add", "torch.cuda.graph"},
                                                 {"pytorch", "triton_poi_fused_add_0", "compiled already"},
                                                 {"jax", "loop_add_fusion", "jax.jit"},
                                                 {"cupy", "cupy_add", "begin_capture"},
                                                 {"numba", "advance", "@cuda.jit"}}) {
    EXPECT_THAT(launch_bound_in(starved(framework, {kernel})).advice, HasSubstr(words)) << kernel;
  }
}

TEST(Advice, DoesNotJitALoopThatIsJitted) {
  Program program;
  program.trace().provenance.framework = "jax";
  program.passes(8, [&](Program& step) {
    step.range("Thunk: while.7", [&] { repeat(60, [&](Index) { step.kernel(1, 1_us, {.call_time = 20_us}); }); });
  });
  EXPECT_THAT(launch_bound_in(program).advice, HasSubstr("unroll"));
}

TEST(Advice, KnowsTritonByTheLineThatLaunches) {
  Program program = starved("pytorch", {"scale"});
  Trace& trace = program.trace();
  trace.stacks.push_back({{.line = 3, .python = true, .callee = static_cast<NameId>(trace.names.size())}});
  trace.names.emplace_back("triton.JITFunction.run");
  for (Call& call : trace.calls) call.stack = 0;
  EXPECT_THAT(launch_bound_in(program).advice, HasSubstr("compiled and tuned"));
}

TEST(Advice, PromisesNoPrefetchForAnArrayThatNumPyTakesFromTheGpu) {
  Program program;
  Trace& trace = program.trace();
  trace.stacks.push_back({{.line = 3, .python = true, .callee = static_cast<NameId>(trace.names.size())}});
  trace.names.emplace_back("jax.ArrayImpl.__array__");
  program.passes(8, [&](Program& step) {
    step.upload(1, 4 * mebibyte);
    step.kernel(1, 1_ms);
    step.download(1, 4 * mebibyte);
    step.sync(1);
    trace.host_samples.push_back({step.now() + 2_ms, 0, 0});
    step.host(20_ms);
  });
  const Finding finding = program.report().findings.at(0);
  EXPECT_EQ(finding.level, Level::problem);
  EXPECT_THAT(finding.advice, HasSubstr("keep that array on the GPU"));
  EXPECT_FALSE(finding.speedup);
}

TEST(Advice, GivesTheGarbageCollectorToNoOtherThread) {
  const auto advice_for_stalls_in = [](const char* callee) {
    Program program;
    Trace& trace = program.trace();
    trace.provenance.framework = "pytorch";
    trace.stacks.push_back({{.line = 3, .python = true, .callee = static_cast<NameId>(trace.names.size())}});
    trace.names.emplace_back(callee);
    program.passes(8, [&](Program& step) {
      trace.host_samples.push_back({step.now() + 2_ms, 0, 0});
      step.host(10_ms);
      step.kernel(1, 4_ms);
    });
    const Report report = program.report();
    const Finding* found = find(report, "host-stall");
    return found == nullptr ? "" : found->strategy + ": " + found->advice;
  };
  EXPECT_THAT(advice_for_stalls_in("gc.collect"), HasSubstr("offload: take gc.collect() out"));
  EXPECT_THAT(advice_for_stalls_in("gc.collect"), HasSubstr("gc.freeze()"));
  EXPECT_THAT(advice_for_stalls_in("zlib.decompress"), HasSubstr("another thread"));
}

TEST(Advice, MentionsDecodingOnlyToADecoder) {
  const auto obstacles = [](const std::vector<std::string>& kernels) {
    return launch_bound_in(starved("pytorch", kernels, true)).obstacles;
  };
  EXPECT_THAT(obstacles({"fmha_cutlassF", "at::native::CatArrayBatchedCopy"}), ElementsAre(HasSubstr("decoding")));
  EXPECT_THAT(obstacles({"implicit_convolve", "at::native::add"}), ElementsAre(Not(HasSubstr("decoding"))));
}

TEST(Advice, NamesTheTrapsOfTraining) {
  const auto obstacles = [](const char* optimizer) {
    return launch_bound_in(starved("pytorch", {"at::native::relu_backward", optimizer})).obstacles;
  };
  EXPECT_THAT(obstacles("multi_tensor_apply_kernel<Lerp>"),
              ElementsAre(HasSubstr("fused=True"), HasSubstr("cudagraph_mark_step_begin")));
  EXPECT_THAT(obstacles("multi_tensor_apply_kernel<FusedAdamMathFunctor>"), Not(Contains(HasSubstr("fused=True"))));
}

TEST(Numba, IsKnownByItsKernelsWhoseTagsAreNoPartOfTheName) {
  Trace trace;
  trace.names.emplace_back("cudapy::__main__::advance[abi:v1][abi:cw51cXTLSUwv1sCUt9](Array<float, 1, C, mutable>)");
  recognise_framework(trace);
  EXPECT_EQ(trace.provenance.framework, "numba");
  EXPECT_EQ(analysis::short_name(trace.names.back()), "advance");
}

// Steps of 50 launches. For 100 of them only the calls were recorded, and the host was faster.
Report with_unrecorded_stretch(Nanos recorded_gap, Nanos unrecorded_gap, std::optional<Nanos> calibrated = {}) {
  Program program;
  program.trace().provenance.tracer_cost_per_call = calibrated;
  program.trace().provenance.framework = "pytorch";
  const auto steps = [&](int count, Nanos gap) {
    program.passes(count, [&](Program& step) {
      repeat(50, [&](Index /*launch*/) {
        step.host(gap);
        step.kernel(1, 2_us);
      });
    });
  };
  steps(200, recorded_gap);
  const std::size_t recorded = program.trace().operations.size();
  const Nanos start = program.now();
  steps(100, unrecorded_gap);
  program.trace().operations.resize(recorded);
  program.trace().overheads.push_back({start, program.now(), 0, OverheadKind::unrecorded});
  steps(20, recorded_gap);
  return program.report();
}

TEST(UnrecordedStretch, GivesTheTimeWithNoTracer) {
  const Report report = with_unrecorded_stretch(26_us, 16_us);
  EXPECT_EQ(report.windows.at(0).untraced_basis, UntracedBasis::measured);
  EXPECT_NEAR(per_iteration(report, report.windows[0].untraced_ns) / (50 * 20_us), 1, 0.05);
  EXPECT_THAT(problems(report), ElementsAre("launch-bound"));
  EXPECT_THAT(report.steps.value().slow, IsEmpty());
}

TEST(UnrecordedStretch, StillPaysForItsCalls) {
  const Report report = with_unrecorded_stretch(26_us, 16_us, 2_us);
  EXPECT_NEAR(per_iteration(report, report.windows.at(0).untraced_ns) / (50 * 18_us), 1, 0.04);
}

TEST(TracersCost, IsOnlyBoundedInAnyPythonProgram) {
  Program program = starved("", {"raw_kernel"});
  Trace& trace = program.trace();
  trace.provenance.tracer_cost_per_call = 1_us;
  EXPECT_EQ(program.report().windows.at(0).untraced_basis, UntracedBasis::calibrated);
  trace.stacks.push_back({{.line = 3, .python = true}});
  EXPECT_EQ(program.report().windows.at(0).untraced_basis, UntracedBasis::upper_bound);
}

TEST(Levels, AllowForTheTracerWhereItsCostIsUnknown) {
  const auto reading_back = [](std::string framework) {
    Program program;
    program.trace().provenance.framework = std::move(framework);
    program.trace().provenance.tracer_cost_per_call = 0;
    repeat(40, [&](Index) {
      program.host(800_us);
      program.kernel(1, 4_ms);
      program.download(1, 4, MemoryKind::pageable);
    });
    program.trace().provenance.knows_sleeps = true;
    return problems(program.report());
  };
  EXPECT_THAT(reading_back(""), Contains("sync-stall"));
  EXPECT_THAT(reading_back("pytorch"), IsEmpty());
}

TEST(UnrecordedStretch, ThatWasNoFasterLeavesAnUpperBound) {
  EXPECT_EQ(with_unrecorded_stretch(16_us, 18_us).windows.at(0).untraced_basis, UntracedBasis::upper_bound);
}

TEST(Advice, OffersOneCallForALoopOverItems) {
  const auto summary_for = [](int items) {
    Program program;
    program.trace().provenance.framework = "pytorch";
    program.passes(8, [&](Program& step) {
      repeat(2 * items, [&](Index index) {
        step.host(20_us);
        step.kernel(1, 2_us, {.name = index % 2 == 0 ? "roll" : "clamp"});
      });
    });
    return launch_bound_in(program).summary;
  };
  EXPECT_THAT(summary_for(128), HasSubstr("A few kernels run 128 times"));
  EXPECT_THAT(summary_for(24), Not(HasSubstr("A few kernels")));
}

}  // namespace
}  // namespace dispatchprobe::test

#include "analysis/expectations.hpp"
#include "analysis/kernel_names.hpp"

namespace dispatchprobe::test {
namespace {

Report report_on(const Launch& launch, Nanos time = 1_ms) {
  return Program()
      .passes(4, [&](Program& program) { repeat(4, [&](Index) { program.kernel(1, time, launch); }); })
      .report();
}

std::vector<std::string> codes_for(const Launch& launch) {
  std::vector<std::string> codes;
  for (const Finding& finding : report_on(launch).findings) codes.push_back(finding.code);
  return codes;
}

TEST(KernelBound, ProfilesAKernelWhoseNameIsPartOfAnothers) {
  Program program;
  program.passes(4, [](Program& each) {
    each.kernel(1, 2_ms, {.name = "fused_softmax"});
    each.kernel(1, 1_ms, {.name = "softmax"});
  });
  EXPECT_THAT(program.report().findings.at(0).advice, HasSubstr("regex:fused_softmax|softmax"));
}

TEST(KernelBound, IsAllThatAFullGridGets) {
  EXPECT_THAT(codes_for({}), ElementsAre("kernel-bound"));
  const Report report = report_on({.name = "void physics::advance<float>(float*, int)"});
  EXPECT_THAT(report.findings.at(0).advice, HasSubstr("ncu --set full -k regex:advance"));
  EXPECT_EQ(report.top_kernels.at(0).occupancy, 1.0);
}

TEST(SmallGrid, IsAHintWithNoGain) {
  EXPECT_THAT(codes_for(few_blocks(16)), ElementsAre("small-grid", "kernel-bound"));
  const Finding finding = report_on(few_blocks(16)).findings.at(0);
  EXPECT_EQ(finding.level, Level::hint);
  EXPECT_EQ(finding.basis, Basis::none);
  EXPECT_EQ(finding.speedup, std::nullopt);
  EXPECT_EQ(finding.strategy, "resize");
  EXPECT_EQ(find(report_on(few_blocks(1), 3_us), "small-grid"), nullptr) << "too short for its shape to matter";
}

TEST(SmallGrid, MayHaveABlockForEachSm) {
  EXPECT_THAT(codes_for({.blocks = 132, .threads = 64}), ElementsAre("small-grid", "kernel-bound"));
  EXPECT_THAT(codes_for({.blocks = 132, .threads = 512}), ElementsAre("kernel-bound"));
}

TEST(SmallGrid, ALibrarysKernelsGetOtherAdviceAndCommunicationIsLeftAlone) {
  EXPECT_EQ(find(report_on({.name = "ampere_sgemm_128x64_nn", .blocks = 16}, 100_us), "small-grid")->strategy,
            "spread");
  EXPECT_THAT(report_on({.name = "cupy_mean", .blocks = 1}).findings.at(0).advice, HasSubstr("two stages"));
  const Report report = report_on({.name = "ncclDevKernel_AllReduce_Sum_f32_RING_LL(ncclDevComm*)", .blocks = 16});
  EXPECT_EQ(find(report, "small-grid"), nullptr);
  EXPECT_GT(booked(report, Cause::communication), 0.99);
}

TEST(LowOccupancy, NamesTheLimiterAndTheNextStep) {
  const auto advice_for = [](const Launch& launch) {
    const Finding finding = report_on(launch).findings.at(0);
    EXPECT_EQ(finding.code, "low-occupancy");
    return finding.advice;
  };
  EXPECT_THAT(advice_for({.shared_bytes = 200 * 1024}), HasSubstr("113 KiB of shared memory a block would give 25%"));
  EXPECT_THAT(advice_for({.registers = 168}), HasSubstr("128 registers"));
  EXPECT_THAT(advice_for({.blocks = 132 * 64, .threads = 32}), HasSubstr("64 threads a block would give 100%"));
}

TEST(LowOccupancy, IsSilentForLibrariesUnknownDevicesAndGridsThatFit) {
  EXPECT_THAT(codes_for({.name = "void cutlass::Kernel<cutlass_80_tensorop>(Params)", .registers = 168}),
              ElementsAre("kernel-bound"));
  EXPECT_THAT(codes_for({.blocks = 100, .registers = 168}), ElementsAre("kernel-bound"));
  Program program = Program().passes(4, [](Program& each) { each.kernel(1, 1_ms, {.registers = 168}); });
  program.trace().machine.gpus[0].compute_major = 99;
  EXPECT_EQ(program.report().top_kernels.at(0).occupancy, std::nullopt);
}

TEST(PartialWave, MattersOnlyWhereWavesAreFew) {
  EXPECT_THAT(codes_for({.blocks = 1056 + 20}), ElementsAre("kernel-bound", "partial-wave"));
  EXPECT_THAT(codes_for({.blocks = 20 * 1056 + 20}), ElementsAre("kernel-bound"));
}

TEST(PartialWave, LeadsWhereItLeavesSmsWithNothingToDo) {
  EXPECT_THAT(codes_for({.blocks = 144, .threads = 1024, .registers = 64}),
              ElementsAre("partial-wave", "kernel-bound"));
}

TEST(PartialWarp, MattersOnlyWhereManyLanesIdle) {
  EXPECT_THAT(codes_for({.threads = 100}), ElementsAre("kernel-bound", "partial-warp"));
  EXPECT_THAT(codes_for({.threads = 250}), ElementsAre("kernel-bound"));
}

TEST(PartialWarp, OwnsTheLowOccupancyOfBlocksUnderAWarp) {
  EXPECT_THAT(codes_for({.blocks = 100'000, .threads = 6}), ElementsAre("partial-warp", "kernel-bound"));
}

TEST(KernelNames, AreShortenedToWhatTellsThemApart) {
  using analysis::short_name;
  EXPECT_EQ(short_name("scale(float*, int)"), "scale");
  EXPECT_EQ(short_name("void a::(anonymous namespace)::copy<4, float>(int)"), "copy");
  EXPECT_EQ(
      short_name("void at::native::elementwise_kernel<4, at::native::BinaryFunctor<float, MulFunctor<float> > >(int)"),
      "elementwise_kernel<MulFunctor>");
  EXPECT_EQ(short_name("std::enable_if<(((8)>(0)))&&ns::has<float>::value, void>::type ns::norm<float, 8>(float*)"),
            "norm");
  EXPECT_EQ(short_name("_ZN7ck_tile6kentryILi1EEEvv"), "kentry");
  EXPECT_EQ(short_name(std::string(100, 'x')), std::string(59, 'x') + "…");
}

TEST(KernelNames, ParameterTypesDoNotMakeALibraryKernel) {
  using analysis::KernelOrigin;
  EXPECT_EQ(analysis::origin_of("rotate(thrust::complex<float>*, c10::Half)"), KernelOrigin::own);
  EXPECT_EQ(analysis::origin_of("small_reduce"), KernelOrigin::own);
  EXPECT_EQ(analysis::origin_of("one_shot_all_reduce"), KernelOrigin::communication);
  EXPECT_EQ(analysis::origin_of("void splat::draw<float>(int)"), KernelOrigin::own);
  EXPECT_EQ(analysis::origin_of("void at::native::reduce_kernel<512>(int)"), KernelOrigin::framework);
}

}  // namespace
}  // namespace dispatchprobe::test

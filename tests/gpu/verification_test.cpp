#include <algorithm>
#include <iostream>
#include <utility>

#include "catalog/strategies.hpp"
#include "gpu/executor.hpp"
#include "gpu/on_gpu.hpp"
#include "support/pattern_cases.hpp"
#include "workload/editing.hpp"
#include "workload/patterns/patterns.hpp"
#include "workload/reading.hpp"
#include "workload/strategies/rewrites.hpp"

namespace dispatchprobe {
namespace {

Plan plan_of(const std::string& pattern, const workload::OptionValues& options = {}) {
  return workload::build_plan(workload::pattern_named(pattern), options);
}

Plan rewritten(const Plan& plan, std::string_view strategy) {
  return workload::apply(catalog::run_strategy_named(strategy).rewrite, plan).forms.at(0).plan;
}

class EveryStrategy : public test::OnGpu, public ::testing::WithParamInterface<test::PatternCase> {};

TEST_P(EveryStrategy, MatchesTheCpuReading) {
  const Plan plan = plan_of(GetParam().pattern, GetParam().options);
  const std::uint64_t expected = workload::expected_checksum(plan);
  ASSERT_TRUE(gpu::verify(context(), plan, expected));
  for (const catalog::Strategy& strategy : catalog::run_strategies()) {
    for (const workload::Rewrite& form : workload::apply(strategy.rewrite, plan).forms) {
      SCOPED_TRACE(std::string(strategy.name) + " " + form.variant);
      try {
        EXPECT_TRUE(gpu::verify(context(), form.plan, expected));
        EXPECT_GT(gpu::Executor(context(), form.plan).run_pass().pass_ns, 0);
      } catch (const gpu::Unsupported& lack) {
        std::cout << strategy.name << " cannot run here: " << lack.what() << '\n';
      } catch (const RunFailed& failure) {
        ADD_FAILURE() << failure.what();
      }
    }
  }
}

INSTANTIATE_TEST_SUITE_P(Gpu, EveryStrategy, ::testing::ValuesIn(test::small_pattern_cases()),
                         [](const auto& test) { return test.param.name(); });

class Verification : public test::OnGpu {
 protected:
  // The damaged plan is checked against the sound one's checksum.
  template <typename Damage>
  static bool passes_after(const Plan& sound, const Damage& damage) {
    Plan damaged = sound;
    damage(damaged);
    return gpu::verify(context(), damaged, workload::expected_checksum(sound));
  }

  template <typename Kind>
  static void drop_last(Plan& plan) {
    Steps& steps = plan.threads[0];
    steps.erase(
        std::find_if(steps.rbegin(), steps.rend(), [](const Step& step) { return step.as<Kind>() != nullptr; }).base() -
        1);
  }
};

TEST_F(Verification, FailsWhenAJoinDoesNotWait) {
  const Plan plan = plan_of("fork-join", {{"rounds", "1"}, {"count", "2"}, {"streams", "2"}});
  EXPECT_FALSE(passes_after(plan, [](Plan& damaged) {
    std::erase_if(damaged.threads[0], [](const Step& step) { return step.as<WaitEvent>() != nullptr; });
  }));
}

TEST_F(Verification, FailsWhenACopyLeavesItsKernelsStream) {
  const Plan plan = plan_of("h2d-k-d2h", {{"rounds", "1"}, {"streams", "1"}});
  for (const std::size_t copy : {0U, 2U}) {
    EXPECT_FALSE(passes_after(plan, [&](Plan& damaged) {
      damaged.threads[0][copy].stream = workload::add_stream(damaged);
    })) << copy;
  }
}

TEST_F(Verification, FailsWhenTheHostDoesNotWait) {
  EXPECT_FALSE(passes_after(plan_of("readback", {{"rounds", "3"}}), drop_last<Sync>));
}

TEST_F(Verification, FailsWhenWorkIsDropped) {
  EXPECT_FALSE(passes_after(plan_of("kernel-chain", {{"count", "20"}}), drop_last<Kernel>));
  EXPECT_FALSE(passes_after(plan_of("small-copies"), drop_last<Copy>));
}

TEST_F(Verification, FailsWhenAGraphKeepsOldArguments) {
  EXPECT_FALSE(passes_after(plan_of("changing-args", {{"count", "5"}}),
                            [](Plan& damaged) { damaged.threads[0][0].as<Graph>()->refresh = GraphRefresh::never; }));
}

TEST_F(Verification, BatchCopiesWorkThroughTheOlderSignatures) {
  if (!driver().batch_copy_12) GTEST_SKIP() << "needs a driver for CUDA 12.8";
  const auto plain = std::exchange(driver().batch_copy_13.function, nullptr);
  const auto tiled = std::exchange(driver().tile_batch_copy_13.function, nullptr);
  for (const char* pattern : {"small-copies", "tiles-3d"}) {
    const Plan plan = plan_of(pattern, {{"count", "20"}});
    EXPECT_TRUE(gpu::verify(context(), rewritten(plan, "batch-copy"), workload::expected_checksum(plan))) << pattern;
  }
  driver().batch_copy_13.function = plain;
  driver().tile_batch_copy_13.function = tiled;
}

}  // namespace
}  // namespace dispatchprobe

// A plan with no race has one result however the GPU schedules it. So a rewrite that has no race and the same CPU
// reading has kept every dependency and all the work.
#include <gtest/gtest.h>
#include <rapidcheck.h>

#include <set>

#include "support/pattern_cases.hpp"
#include "workload/editing.hpp"
#include "workload/ordering.hpp"
#include "workload/plans.hpp"
#include "workload/reading.hpp"
#include "workload/validation.hpp"

namespace dispatchprobe::workload {
namespace {

Index below(std::size_t bound) {
  return *rc::gen::resize(rc::kNominalSize, rc::gen::inRange<Index>(0, static_cast<Index>(bound)));
}

class RandomPlan {
 public:
  RandomPlan() {
    const auto host_memory = below(4) == 0 ? Memory::pageable : Memory::pinned;
    for (const Memory memory : {Memory::device, Memory::device, Memory::device, host_memory, Memory::pinned}) {
      add_buffer(plan_, {"buffer", memory, parts * part_bytes, below(3) == 0});
    }
    const bool default_streams = below(3) == 0;
    for (Index left = 1 + below(4); left > 0; --left)
      add_stream(plan_, {static_cast<StreamKind>(default_streams ? below(4) : 0)});
    for (Index left = 1 + below(12); left > 0; --left) add_burst();
    tag_work(plan_);
  }

  const Plan& plan() const { return plan_; }

 private:
  static constexpr std::uint64_t parts = 12;
  static constexpr std::uint64_t part_bytes = 16;

  static Slice part_among(Index first_buffer, Index buffers) {
    const Index buffer = first_buffer + below(buffers);
    return part_of(buffer, below(parts), part_bytes);
  }
  static Slice on_device() { return part_among(0, 3); }
  static Slice on_host() { return part_among(3, 2); }

  static Step random_step(Index kind, Index stream) {
    switch (kind) {
      case 0: return {stream, Copy{on_host(), on_device()}};
      case 1: return {stream, Copy{on_device(), on_host()}};
      case 2: return {stream, Copy{on_device(), on_device()}};
      case 3: return {stream, Memset{on_device(), below(256)}};
      case 4: return {stream, HostWork{.reads = {on_host()}}};
      case 5: return {no_index, HostWork{.duration = millisecond, .writes = {on_host()}}};
      case 6: return {no_index, HostWork{.reads = {on_host()}}};
      case 7: return {stream, Sync{}};
      default: return {stream, Kernel{.reads = {on_device()}, .writes = {on_device()}}};
    }
  }

  // Bursts of one kind make the runs that many strategies look for.
  void add_burst() {
    const Index kind = below(11);
    const Index stream = below(plan_.streams.size());
    for (Index left = below(3) == 0 ? 5 : 1; left > 0; --left) add_ordered(random_step(kind, stream));
  }

  // Adds only the ordering that the step needs, so that there is some for a strategy to lose.
  void add_ordered(const Step& step) {
    Steps& steps = plan_.threads[0];
    steps.push_back(step);
    if (step.as<Copy>() != nullptr && step.as<Copy>()->from == step.as<Copy>()->to) steps.back().action = Flush{};
    while (const auto race = find_race(plan_)) {
      const Index earlier = race->earlier->stream;
      if (step.stream == no_index || below(4) == 0) {
        steps.insert(steps.end() - 1, {earlier, Sync{}});
      } else {
        const Index event = add_event(plan_, "order");
        steps.insert(steps.end() - 1, {{earlier, RecordEvent{event}}, {step.stream, WaitEvent{event}}});
      }
    }
  }

  Plan plan_;
};

TEST(StrategyProperties, RewritesOfRandomPlansKeepDependenciesAndWork) {
  std::set<std::string_view> applied;
  const auto property = [&] {
    for (int count = 0; count < 8; ++count) {
      const Plan plan = RandomPlan().plan();
      RC_ASSERT(!find_flaw(plan));
      const std::uint64_t expected = expected_checksum(plan);
      for (const catalog::Strategy& strategy : catalog::run_strategies()) {
        for (const Rewrite& form : apply(strategy.rewrite, plan).forms) {
          applied.insert(strategy.name);
          if (find_race(form.plan) || expected_checksum(form.plan) != expected) RC_FAIL(std::string(strategy.name));
        }
      }
    }
  };
  EXPECT_TRUE(rc::check(property));
  for (const char* name : {"rotate", "breadth", "copy-when-ready", "non-blocking", "spread", "pin", "coalesce",
                           "gather", "batch-copy", "graph", "pdl", "fuse", "defer-sync", "events", "prefetch"}) {
    EXPECT_TRUE(applied.contains(name)) << name << " was never put to the test";
  }
}

TEST(StrategyProperties, EveryStrategyAppliesToAPatternAndKeepsItsResult) {
  std::set<std::string_view> applied;
  for (const test::PatternCase& pattern : test::small_pattern_cases()) {
    const Plan plan = pattern_plan(pattern.pattern, pattern.options);
    const std::uint64_t expected = expected_checksum(plan);
    for (const catalog::Strategy& strategy : catalog::run_strategies()) {
      const Rewrites rewrites = apply(strategy.rewrite, plan);
      EXPECT_NE(rewrites.forms.empty(), rewrites.why_not.empty()) << strategy.name;
      for (const Rewrite& form : rewrites.forms) {
        applied.insert(strategy.name);
        EXPECT_EQ(expected_checksum(form.plan), expected) << pattern << ", " << strategy.name;
      }
    }
  }
  EXPECT_EQ(applied.size(), catalog::run_strategies().size());
}

TEST(StrategyProperties, TheReadingNoticesDroppedAndSwappedSteps) {
  const Plan plan = pattern_plan("h2d-k-d2h", {{"streams", "2"}, {"rounds", "1"}});
  const std::uint64_t expected = expected_checksum(plan);
  for (std::ptrdiff_t step = 0; step < std::ssize(plan.threads[0]); ++step) {
    Plan dropped = plan;
    dropped.threads[0].erase(dropped.threads[0].begin() + step);
    EXPECT_NE(expected_checksum(dropped), expected) << step;
  }
  Plan swapped = plan;
  std::swap(swapped.threads[0][0], swapped.threads[0][1]);
  EXPECT_NE(expected_checksum(swapped), expected);
  std::swap(swapped.threads[0][0], swapped.threads[0][1]);
  std::swap(swapped.threads[0][2], swapped.threads[0][3]);
  EXPECT_EQ(expected_checksum(swapped), expected) << "those two are independent";
}

}  // namespace
}  // namespace dispatchprobe::workload

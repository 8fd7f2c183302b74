#include <gtest/gtest.h>
#include <rapidcheck.h>

#include "catalog/strategies.hpp"
#include "twin/outline.hpp"
#include "twin/work.hpp"
#include "workload/files/workload_file.hpp"
#include "workload/files/workload_writer.hpp"
#include "workload/loops/loop_rewrites.hpp"
#include "workload/validation.hpp"

namespace dispatchprobe::test {
namespace {

constexpr Index on_device = 0;
constexpr Index pinned_on_host = 1;
constexpr Index pageable_on_host = 2;

template <typename Number>
Number any_below(Number end) {
  return *rc::gen::resize(rc::kNominalSize, rc::gen::inRange<Number>(0, end));
}

Kernel any_kernel() {
  return {.grid = 1 + any_below(8U),
          .block = 32 * (1 + any_below(8U)),
          .shared_bytes = 1024 * any_below(3U),
          .duration = 2_us + any_below(200_us)};
}

Step any_step(Plan& plan) {
  const Index stream = any_below(static_cast<Index>(plan.streams.size()));
  const std::uint64_t bytes = 128 + any_below(mebibyte);
  const Slice host{any_below(4) == 0 ? pageable_on_host : pinned_on_host, 0, bytes};
  const Slice device{on_device, 0, bytes};
  const auto events = static_cast<Index>(plan.events.size());
  const bool after_host_work = plan.threads[0].back().as<HostWork>() != nullptr;
  switch (any_below(14)) {
    case 0: return {stream, Copy{host, device}};
    case 1: return {stream, Copy{device, host}};
    case 2: return {stream, Memset{device}};
    case 3: return {stream, RecordEvent{workload::add_event(plan, "event")}};
    case 4: return events > 0 ? Step{stream, WaitEvent{any_below(events)}} : Step{stream, any_kernel()};
    case 5: return {no_index, Sync{events > 0 ? any_below(events) : no_index}};
    case 6: return {stream, Sync{}};
    case 7: return after_host_work ? Step{stream, any_kernel()} : Step{no_index, HostWork{0, 2_ms}};
    case 8: return {stream, Graph{.body = Steps(1 + any_below(6U), {stream, Kernel{.duration = 3_us}})}};
    default: return {stream, any_kernel()};
  }
}

Plan any_plan() {
  Plan plan{.buffers = {{"a", Memory::device}, {"b", Memory::pinned}, {"c", Memory::pageable}},
            .streams = std::vector<PlanStream>(1 + any_below(4U))};
  Steps& steps = plan.threads[0];
  for (Index stream = 0; stream < plan.streams.size(); ++stream) steps.push_back({stream, any_kernel()});
  for (int count = any_below(30); count > 0; --count) steps.push_back(any_step(plan));
  steps.push_back({no_index, Sync{}});
  return plan;
}

void replay_step(const Plan& plan, const Step& step, std::map<Index, Index>& events, Program& program) {
  const Index stream = step.stream + 1;
  std::visit(
      Overloaded{
          [&](const Kernel& kernel) {
            program.kernel(stream, kernel.duration,
                           {.blocks = kernel.grid, .threads = kernel.block, .shared_bytes = kernel.shared_bytes});
          },
          [&](const Copy& copy) {
            const bool pageable = std::max(copy.from.buffer, copy.to.buffer) == pageable_on_host;
            const MemoryKind memory = pageable ? MemoryKind::pageable : MemoryKind::pinned;
            direction_of(plan, copy) == CopyDirection::to_device ? program.upload(stream, copy.from.bytes, memory)
                                                                 : program.download(stream, copy.from.bytes, memory);
          },
          [&](const Memset& memset) {
            program.memset(stream);
            program.trace().operations.back().bytes = memset.target.bytes;
          },
          [&](const RecordEvent& record) { events[record.event] = program.record_event(stream); },
          [&](const WaitEvent& wait) { program.wait_event(stream, events.at(wait.event)); },
          [&](const Sync& sync) {
            if (sync.event != no_index) return program.sync_event(events.at(sync.event));
            step.stream == no_index ? program.sync_device() : program.sync(stream);
          },
          [&](const HostWork& work) { program.host(work.duration); },
          [&](const Graph& graph) { program.graph(stream, static_cast<int>(graph.body.size()), 3_us); },
          [](const auto&) { FAIL() << "no such step is drawn"; },
      },
      step.action);
}

twin::Twin replayed_and_twinned(const Plan& plan) {
  Program program;
  std::map<Index, Index> events;
  return twin_of(loop(program, 5, [&](Program&) {
    for (const Step& step : plan.threads[0]) replay_step(plan, step, events, program);
  }));
}

std::vector<Nanos> kernel_times(const Plan& plan, Nanos added = 0) {
  std::vector<Nanos> times;
  for_each_kernel(plan, [&](const Kernel& kernel) { times.push_back(kernel.duration + added); });
  return times;
}

TEST(RoundTrip, APlanReplayedAndTwinnedIsTheSamePlan) {
  EXPECT_TRUE(rc::check([] {
    const Plan plan = any_plan();
    const Plan twinned = replayed_and_twinned(plan).plan;
    RC_ASSERT(outline_of(twinned) == outline_of(plan));
    RC_ASSERT(kernel_times(twinned, twin::tracer_per_kernel) == kernel_times(plan));
    RC_ASSERT(twinned.threads.size() == 1U);
    RC_ASSERT(!workload::find_flaw(twinned));
  }));
}

TEST(RoundTrip, ATwinWrittenAndReadIsTheSamePlan) {
  EXPECT_TRUE(rc::check([] {
    Plan plan = any_plan();
    const Steps once = plan.threads[0];
    for (int turn = any_below(3); turn > 0; --turn)
      plan.threads[0].insert(plan.threads[0].end(), once.begin(), once.end());
    const twin::Twin twin = replayed_and_twinned(plan);
    const std::string text = workload::write_workload(twin.plan, {.title = "twin", .names = twin.names});
    RC_ASSERT(outline_of(workload::parse_workload(text, "twin.toml").plan) == outline_of(twin.plan));
  }));
}

TEST(RoundTrip, EveryStrategyLeavesATwinSoundAndItsWorkWhole) {
  std::set<std::string_view> applied;
  EXPECT_TRUE(rc::check([&] {
    const Plan twinned = replayed_and_twinned(any_plan()).plan;
    for (const catalog::Strategy& row : catalog::twin_strategies()) {
      for (const workload::Rewrite& form : row.twin.rewrite(twinned).forms) {
        const auto flaw = workload::find_flaw(form.plan);
        RC_ASSERT((flaw ? std::string(row.name) + ": " + flaw->message : "") == "");
        RC_ASSERT(workload::does_the_same_work(twinned, form.plan));
        applied.insert(row.name);
      }
    }
  }));
  for (const char* name : {"graph", "graph-pdl", "pin", "defer-sync", "prefetch", "breadth"})
    EXPECT_TRUE(applied.contains(name)) << name;
}

}  // namespace
}  // namespace dispatchprobe::test

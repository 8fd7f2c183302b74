#include "workload/loops/loop_strategies.hpp"

#include <algorithm>
#include <map>

#include "workload/strategies/shared.hpp"

namespace dispatchprobe::workload {
namespace {

Rewrites captured_stretches(const Plan& plan) { return graph_stretches(plan, GraphBuild::captured); }
Rewrites built_stretches(const Plan& plan) { return graph_stretches(plan, GraphBuild::manual); }

Rewrites stretches_started_early(const Plan& plan) {
  Plan early = plan;
  return start_kernels_early(early) ? captured_stretches(early) : does_not_apply("there is no chain of kernels");
}

// A program that waits after each small copy would wait once for the merged one.
Plan without_waits_between_copies(Plan plan) {
  for (Steps& steps : plan.threads) {
    Steps kept;
    for (std::size_t place = 0; place < steps.size(); ++place) {
      const auto copies = [&](std::size_t other) {
        return other < steps.size() && steps[other].stream == steps[place].stream ? steps[other].as<Copy>() : nullptr;
      };
      const Copy* before = copies(place - 1);
      const Copy* after = copies(place + 1);
      const bool between = steps[place].as<Sync>() != nullptr && before != nullptr && after != nullptr &&
                           before->to.buffer == after->to.buffer && before->to.end() <= after->to.offset;
      if (!between) kept.push_back(steps[place]);
    }
    steps = std::move(kept);
  }
  return plan;
}

template <std::size_t Which>
Rewrites merge_copies(const Plan& plan) {
  constexpr auto names = spelt("coalesce", "gather", "batch-copy");
  return strategy_named(names[Which]).rewrite(without_waits_between_copies(plan));
}

struct WorkDone {
  std::vector<std::uint32_t> kernels;
  std::map<CopyDirection, std::uint64_t> bytes;

  bool operator==(const WorkDone&) const = default;
};

WorkDone work_done_by(const Plan& plan) {
  WorkDone work;
  for_each_kernel(plan, [&](const Kernel& kernel) {
    if (kernel.tag != 0) work.kernels.push_back(kernel.tag);
  });
  std::ranges::sort(work.kernels);
  const auto count = [&](const Copy& copy) {
    const CopyDirection direction = direction_of(plan, copy);
    if (direction == CopyDirection::to_device || direction == CopyDirection::to_host)
      work.bytes[direction] += copy.from.bytes;
  };
  for_each_action<Copy>(plan, count);
  for_each_action<CopyBatch>(plan, [&](const CopyBatch& batch) { std::ranges::for_each(batch.copies, count); });
  return work;
}

}  // namespace

std::span<const LoopStrategy> loop_strategies() {
  static const std::vector<LoopStrategy> table = [] {
    using enum Family;
    const auto as_in_run = strategy_named;
    const auto own = [](std::string_view name, Rewrites (*rewrite)(const Plan&)) {
      return Strategy{name, strategy_named(name).summary, rewrite};
    };
    constexpr std::string_view independent_streams =
        "streams depend on each other only through their events, and kernels keep their speed side by side";
    constexpr std::string_view pieces_ready = "all the pieces are ready when the first is copied";
    constexpr std::string_view fixed_work =
        "addresses, shapes and the order of launches stay fixed, and the host code between launches need not run again";
    constexpr std::string_view early_start =
        "each kernel can be changed to wait for the last before it reads its inputs";
    return std::vector<LoopStrategy>{
        {as_in_run("pin"), memory,
         "the host data can lie in pinned memory from the start, and is left alone until its copy has ended"},
        {as_in_run("pool"), pool, "the memory is used only in streams that are ordered with its allocation"},
        {own("coalesce", merge_copies<0>), small_copies, pieces_ready},
        {own("gather", merge_copies<1>), small_copies, pieces_ready},
        {own("batch-copy", merge_copies<2>), small_copies, pieces_ready},
        {own("defer-sync", drop_host_waits), waits,
         "the host does not need the values that it reads back before it issues the next work, and they go to pinned "
         "memory"},
        {own("events", offload_callbacks), callbacks, "no later work in the stream needs what the host function does"},
        {own("prefetch", offload_host_work), host,
         "the host's work needs nothing from the GPU, and can run ahead on four other threads"},
        {as_in_run("non-blocking"), default_stream, "nothing relies on the default stream to order the others"},
        {own("spread", deal_out_chunks), order,
         "the pieces are independent and have buffers of their own, and kernels keep their speed side by side"},
        {as_in_run("rotate"), order, independent_streams},
        {as_in_run("breadth"), order, independent_streams},
        {as_in_run("copy-when-ready"), order, independent_streams},
        {as_in_run("connections"), order, independent_streams},
        {as_in_run("chunk"), order, "the large copies can be made in pieces"},
        {as_in_run("graph-update"), rebuilds, "only the graph's arguments change, not its shape"},
        {as_in_run("plain-launches"), rebuilds, "the graph's work can be launched directly"},
        {own("graph", captured_stretches), launches, fixed_work, {.repetition = true}},
        {as_in_run("pdl"), launches, early_start, {.own_kernels = true}},
        {own("graph-pdl", stretches_started_early),
         launches,
         "the work is fixed enough for a graph, and each kernel can be changed to wait for the last",
         {.repetition = true, .own_kernels = true}},
        {own("graph-manual", built_stretches), launches, fixed_work, {.repetition = true, .own_kernels = true}},
        {as_in_run("flush"), launches, "a stream query can follow the launches"},
    };
  }();
  return table;
}

bool does_the_same_work(const Plan& plan, const Plan& rewritten) {
  return work_done_by(plan) == work_done_by(rewritten);
}

}  // namespace dispatchprobe::workload

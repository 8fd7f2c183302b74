#include <algorithm>
#include <limits>

#include "analysis/rules/graph_obstacles.hpp"
#include "analysis/rules/phrases.hpp"

namespace dispatchprobe::analysis {

namespace {

// How often a step repeats a few kernels that make up nearly all of its launches, or else 0. A model's layers are
// fewer, and have more kernels.
std::uint64_t turns_of_an_inner_loop(const Subject& subject) {
  constexpr std::uint64_t fewest_turns = 64;
  constexpr std::uint64_t most_kernels_a_turn = 8;
  const std::uint64_t steps = subject.graph.window.iterations();
  if (steps == 0) return 0;
  std::uint64_t fewest = std::numeric_limits<std::uint64_t>::max();
  std::uint64_t inside = 0;
  for (const KernelGroup& group : subject.kernels) {
    if (group.count < fewest_turns * steps) continue;
    fewest = std::min(fewest, group.count);
    inside += group.count;
  }
  const bool is_short = inside > 0 && inside <= most_kernels_a_turn * fewest;
  return is_short && 5 * inside >= 4 * subject.window.kernels ? (fewest + steps / 2) / steps : 0;
}

}  // namespace

std::optional<Diagnosis> detect_launch_bound(const Subject& subject) {
  const Graph& graph = subject.graph;
  Tally starved;  // the device's idle time before each task that was waiting only for its launch
  Nanos host_ns = 0;
  Nanos device_ns = 0;
  std::uint64_t launches = 0;
  std::uint64_t graph_launches = 0;
  std::vector<Index> calls;
  for (const Step& step : graph.steps) {
    if (!step.capturable) continue;
    host_ns += span_of(step).length() - step.loading + (step.opens_run ? 0 : step.gap);
    if (!step.issues) continue;
    const Task& task = graph.tasks[step.first_task];
    ++launches;
    calls.push_back(step.call);
    graph_launches += task.in_graph ? 1 : 0;
    device_ns += span_of(task).length();
    if (task.gate != no_index) continue;
    const Nanos issuing = task.start - step.start + (step.opens_run ? 0 : step.gap);
    starved.add(step.first_task, std::min(issuing, subject.busy.gap_before(task.start)));
  }
  if (starved.count == 0) return std::nullopt;
  // A faster host alone must help: if only shorter boundaries do, the finding is kernel-gaps. And time spent issuing
  // runs of small copies belongs to small-copies.
  const bool has_copy_runs = std::ranges::any_of(graph.steps, [](const Step& step) { return step.mergeable; });
  const double from_host = subject.predictor.gain(Fix::one_launch, has_copy_runs ? Fix::gather : Fixes{});
  if (from_host < least_gain || from_host < subject.predictor.gain(as_graph) / 4) return std::nullopt;

  const auto each = [&](Nanos time) { return time / static_cast<Nanos>(launches); };
  Diagnosis found{.traits = {.suspect = FindingTraits::Suspect::host},
                  .headline = "The GPU finishes each operation before the host has issued the next.",
                  .evidence = evidence_of_hold(graph, starved),
                  .strategy = StrategyId::graph,
                  .cost = subject.predictor.gain(as_graph),
                  .idle_ns = starved.total_ns,
                  .calls = std::move(calls)};
  const double waiting = static_cast<double>(starved.count) / static_cast<double>(launches);
  found.summary = fmt::format(
      "{} {} found the GPU waiting for them. While traced, the host took {} a launch, and the GPU {} an operation.",
      waiting > 0.995 ? "All" : format_percent(waiting) + " of", counted(launches, "launch", "launches"),
      format_duration(each(host_ns)), format_duration(each(device_ns)));
  found.evidence.insert(found.evidence.end(), {{"launches", count_value(launches)},
                                               {"host_per_launch_ns", each(host_ns)},
                                               {"gpu_per_launch_ns", each(device_ns)}});
  if (subject.program.in_jitted_loop) {
    found.strategy = StrategyId::fuse;
    found.advice =
        "the loop is jitted, but XLA launches each of its turns from the host: give jax.lax.scan or fori_loop an "
        "unroll, such as 16, or batch more work into a turn with jax.vmap.";
  } else if (graph_launches * 2 > launches) {
    found.strategy = StrategyId::fuse;
    found.advice = "the launches are graphs already, but small ones: put more work into each.";
  } else if (subject.program.dialect.framework == "numba") {
    found.strategy = StrategyId::fuse;  // it cannot capture a graph
  } else if (graph.window.iterations() == 0 && !graph.window.chosen_by_user) {
    found.strategy = StrategyId::fuse;
    found.obstacles.emplace_back("This work does not repeat, so building a graph would not pay.");
  } else {
    found.obstacles = obstacles_to_graphs(subject);
    const std::uint64_t turns = subject.program.dialect.framework.empty() ? 0 : turns_of_an_inner_loop(subject);
    if (turns > 0) {
      found.summary += fmt::format(
          " A few kernels run {} times a {}. If that is a loop over independent items, one call on them all is simpler "
          "than a graph, and faster.",
          format_count(turns), noun_of(graph));
    }
  }
  return found;
}

}  // namespace dispatchprobe::analysis

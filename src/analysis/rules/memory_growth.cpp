#include <set>

#include "analysis/rules/phrases.hpp"

namespace dispatchprobe::analysis {
namespace {

std::string format_wait(double nanoseconds) {
  const double minutes = nanoseconds / (60 * second);
  if (minutes < 2) return format_duration(std::llround(nanoseconds));
  return minutes < 120 ? fmt::format("{:.0f} minutes", minutes) : fmt::format("{:.0f} hours", minutes / 60);
}

bool takes_new_streams(const Graph& graph) {
  std::set<Index> streams;
  for (const Task& task : graph.tasks) streams.insert(graph.operation(task).stream);
  constexpr std::size_t more_than_a_pool = 32;  // PyTorch hands out this many in turn
  return streams.size() > more_than_a_pool && streams.size() >= graph.window.iterations();
}

}  // namespace

std::optional<Diagnosis> detect_memory_growth(const Subject& subject) {
  // Jobs run for hours and servers for days. Memory that lasts longer than that is no matter.
  constexpr double problem_within = 3600.0 * second;
  constexpr double hint_within = 7 * 24 * 3600.0 * second;
  const MemoryUse* use = first_to_run_out(subject.memory);
  if (use == nullptr) return std::nullopt;
  const SteadyPart& window = subject.graph.window;
  const double time_left = use->steps_left() * share_of(window.span.length(), std::ssize(window.steps));
  if (use->bytes_left && time_left > hint_within) return std::nullopt;

  const MemoryFigure& figure = use->figure;
  const auto size = [](std::int64_t bytes) { return format_size(static_cast<std::uint64_t>(bytes)); };
  const auto kind = spelt("GPU memory", "Pinned memory", "Managed memory", "The host's heap")
                        .at(static_cast<std::size_t>(figure.space));
  const std::string noun = noun_of(subject.graph);
  Diagnosis found{.traits = {.exhausts_memory = time_left <= problem_within},
                  .headline = fmt::format("{} grows by {} a {}.", kind, size(*figure.growth_bytes), noun),
                  .evidence = {{"kind", std::string(name_of(figure.space))},
                               {"growth_bytes", *figure.growth_bytes},
                               {"start_ns", window.span.start},
                               {"end_ns", window.span.end}},
                  .strategy = StrategyId::release,
                  .calls = use->allocations};
  found.summary = fmt::format("{} grew by {} over {}, and was still growing at the end.", kind,
                              size(figure.gained_bytes), counted(window.steps.size(), noun));
  if (use->bytes_left) {
    const auto steps = static_cast<std::uint64_t>(use->steps_left());
    const bool on_host = figure.space == MemorySpace::pinned || figure.space == MemorySpace::host;
    found.summary += fmt::format(" At this pace the {} is full in {}, or {}.", on_host ? "machine" : "GPU",
                                 counted(steps, "more " + noun), format_wait(time_left));
    found.evidence.emplace_back("steps_left", count_value(steps));
  }
  if (figure.space == MemorySpace::host)
    found.advice = "free what each step allocates, or bound the container that keeps it.";
  if (figure.space == MemorySpace::device && !subject.trace.provenance.framework.empty() &&
      takes_new_streams(subject.graph)) {
    found.summary +=
        fmt::format(" Each {} uses a new stream, and a framework's pool keeps memory for each stream.", noun);
    found.strategy = StrategyId::pool;
    found.advice = "make a few streams once and reuse them, so that the pool can reuse their memory.";
  }
  if (subject.trace.stacks.empty() && subject.trace.provenance.tracer == Tracer::dispatchprobe)
    found.summary += " Record with 'trace --memory device' to see the line.";
  return found;
}

}  // namespace dispatchprobe::analysis

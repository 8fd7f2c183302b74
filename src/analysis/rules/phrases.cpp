#include "analysis/rules/phrases.hpp"

#include <algorithm>

#include "analysis/attribution/sites.hpp"

namespace dispatchprobe::analysis {
namespace {

struct Surroundings {
  const Range* annotation = nullptr;          // the innermost
  const Range* framework_operator = nullptr;  // the outermost, which is the one that the user called
};

Surroundings ranges_around(const Graph& graph, Index thread, Span span) {
  const Trace& trace = graph.trace;
  Surroundings around;
  for (const Range& range : trace.ranges) {
    if (range.start > span.end) break;
    const bool holds_most = range.end >= span.start && span_of(range).within(span).length() * 2 >= span.length();
    if (range.thread != thread || !holds_most || trace.names[range.name] == trace.provenance.iteration_range) continue;
    // One around the whole loop does not say where in it.
    if (graph.window.iterations() > 1 &&
        span_of(range).within(graph.window.span).length() >= scaled(graph.window.span.length(), 0.9))
      continue;
    if (range.kind == RangeKind::annotation) around.annotation = &range;
    if (range.kind == RangeKind::framework_operator && around.framework_operator == nullptr)
      around.framework_operator = &range;
  }
  return around;
}

// The window's edge may cut one occurrence off, and noise may hide a few.
bool is_in_every_iteration(const Graph& graph, const Tally& tally) {
  const std::size_t all = graph.window.iterations();
  return all > 1 && tally.count + 1 + all / 10 >= all && (tally.iterations == 0 || 2 * tally.iterations > all);
}

std::string an_iteration(const Graph& graph) {
  const std::string noun = noun_of(graph);
  return (noun.find_first_of("aeiou") == 0 ? " an " : " a ") + noun;
}

struct Bursts {
  Index usual = 0;  // in an iteration
  std::uint64_t iterations = 0;
  std::uint64_t extra = 0;
};

// The few iterations that hold so many more than the usual one that a mean would mislead. None if there are no such.
Bursts bursts_of(const Tally& tally) {
  constexpr Index far_more = 4;
  std::vector<Index> counts = tally.by_iteration;
  Bursts bursts{.usual = counts.empty() ? 0 : quantile(counts, 0.5)};
  for (const Index count : counts) {
    if (count < far_more * bursts.usual) continue;
    ++bursts.iterations;
    bursts.extra += count - bursts.usual;
  }
  return bursts.usual > 0 && 5 * bursts.extra >= tally.count ? bursts : Bursts{};
}

}  // namespace

std::string noun_of(const Graph& graph) { return graph.window.of_passes ? "pass" : noun_for(graph.window.name); }

std::string name_of_task(const Graph& graph, const Task& task) {
  const Operation& operation = graph.operation(task);
  if (operation.whole_graph) return "graph";
  if (operation.kind == OperationKind::kernel)
    return fmt::format("kernel '{}'", short_name(graph.trace.names[operation.name]));
  if (operation.kind == OperationKind::memset) return "memset";
  if (operation.direction == CopyDirection::to_device) return "upload";
  return operation.direction == CopyDirection::to_host ? "download" : "copy";
}

std::string in_its_stream(const Graph& graph, const Task& task) {
  return fmt::format("stream {}'s {}", graph.stream(task).id, name_of_task(graph, task));
}

const std::string& name_of_call(const Graph& graph, const Step& step) {
  return graph.trace.names[graph.trace.calls[step.call].name];
}

std::string how_often(const Graph& graph, const Tally& tally) {
  const std::uint64_t count = tally.count;
  const auto times = [](std::uint64_t number) {
    return number == 1 ? "once" : (number == 2 ? "twice" : counted(number, "time"));
  };
  const std::uint64_t iterations = graph.window.iterations();
  const std::string noun = noun_of(graph);
  if (is_in_every_iteration(graph, tally)) {
    const auto [usual, bursts, extra] = bursts_of(tally);
    if (extra == 0) return times((count + iterations / 2) / iterations) + an_iteration(graph);
    return fmt::format("{}{} (and {} more in {})", times(usual), an_iteration(graph), times(extra),
                       counted(bursts, noun, plural_of(noun)));
  }
  if (iterations < 2 || tally.iterations == 0 || count == 1) return times(count);
  return fmt::format("{} in {} of {}", times(count), format_count(tally.iterations),
                     counted(iterations, noun, plural_of(noun)));
}

std::string altogether(const Graph& graph, const Tally& tally) {
  if (!is_in_every_iteration(graph, tally)) return format_duration(tally.total_ns) + " in all";
  return format_duration(tally.total_ns / static_cast<Nanos>(graph.window.iterations())) + an_iteration(graph);
}

std::string each_time(const Tally& tally) {
  const std::string mean = format_duration(tally.mean_ns()) + (tally.count > 1 ? " on average" : "");
  return tally.worst_ns < 5 * tally.mean_ns() ? mean
                                              : fmt::format("{} (at most {})", mean, format_duration(tally.worst_ns));
}

std::string innermost_range(const Graph& graph, const Step& step, Span span) {
  const Surroundings around = ranges_around(graph, step.thread, span);
  const Range* range = around.framework_operator != nullptr ? around.framework_operator : around.annotation;
  return range == nullptr ? "" : graph.trace.names[range->name];
}

std::string place_of(const Graph& graph, const Step& step, Span span, Evidence& evidence) {
  const Trace& trace = graph.trace;
  const Surroundings around = ranges_around(graph, step.thread, span);
  std::string place;
  if (around.framework_operator != nullptr) {
    evidence.emplace_back("operator", trace.names[around.framework_operator->name]);
    place += fmt::format(" in {}", trace.names[around.framework_operator->name]);
  }
  if (around.annotation != nullptr) {
    evidence.emplace_back("range", trace.names[around.annotation->name]);
    place += fmt::format(" {} '{}'", place.empty() ? "in" : "under", trace.names[around.annotation->name]);
  }
  const bool is_gap = span.end <= step.start && span.length() > 0;
  const std::string site = step.call == no_index ? "" : site_of_call(trace, trace.calls[step.call]);
  if (!site.empty()) evidence.emplace_back("call_site", site);
  if (const std::string line = is_gap ? python_line_during(trace, step.thread, span) : ""; !line.empty()) {
    place += " at " + line;
  } else if (!site.empty()) {
    place += fmt::format(" {} {}", is_gap ? "before the call from" : "called from", site);
  }
  return place;
}

Evidence evidence_of(const Tally& tally, Span example) {
  return {{"count", count_value(tally.count)},
          {"total_ns", tally.total_ns},
          {"start_ns", example.start},
          {"end_ns", example.end}};
}

void add_stream(Evidence& evidence, std::string key, const Graph& graph, const Task& task) {
  evidence.emplace_back(std::move(key), count_value(graph.stream(task).id));
}

Evidence evidence_of_hold(const Graph& graph, const Tally& holds) {
  const Task& task = graph.tasks[holds.worst];
  Evidence evidence = evidence_of(holds, {task.start - holds.worst_ns, task.start});
  add_stream(evidence, "stream", graph, task);
  return evidence;
}

}  // namespace dispatchprobe::analysis

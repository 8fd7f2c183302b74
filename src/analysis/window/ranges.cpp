#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "analysis/window/iterations.hpp"
#include "base/text.hpp"

namespace dispatchprobe::analysis {
namespace {

constexpr std::size_t fewest_repeats_of_a_range = 3;
constexpr double least_work_in_ranges = 0.6;

// The ranges of one name that issued GPU work. Those that nest or overlap count once.
struct RangeSeries {
  std::vector<Span> spans;
  double work = 0;

  void add(const IssueOrder& order, const Range& range) {
    // Times are rounded, so of two that follow each other directly the second may seem to begin too soon.
    constexpr Nanos overlap_slack = microsecond;
    if (!spans.empty() && std::min(range.start + overlap_slack, range.end - 1) < spans.back().end) return;
    const std::size_t first = order.issued_before(range.start);
    const std::size_t last = order.issued_before(range.end);
    if (last <= first) return;
    spans.push_back(span_of(range));
    work += order.work(first, last);
  }
};

bool is_in_scope(const IssueOrder& order, const Range& range) {
  return order.trace().threads[range.thread].process == order.scope().process;
}

template <typename Predicate>
RangeSeries series_where(const IssueOrder& order, Predicate matches) {
  RangeSeries series;
  for (const Range& range : order.trace().ranges) {
    if (is_in_scope(order, range) && matches(range)) series.add(order, range);
  }
  return series;
}

// The host may run far ahead, so an iteration begins when its range has begun and the GPU has come to its work.
std::optional<Iterations> on_gpu_timeline(const IssueOrder& order, const RangeSeries& series, std::string chosen_by) {
  if (series.spans.empty()) return std::nullopt;
  Iterations iterations{.chosen_by = std::move(chosen_by)};
  Nanos boundary = no_time;
  for (const Span& span : series.spans) {
    const std::size_t first = order.issued_before(span.start);
    const Nanos reached = first == 0 ? span.start : std::min(order.finished(first), order[first].start);
    boundary = std::max({boundary, span.start, reached});
    iterations.boundaries.push_back(boundary);
  }
  // The last range often also holds the profiler's stop, so it may outlast its work only as long as the others do.
  const auto work_ends = [&](const Span& span) { return order.finished(order.issued_before(span.end)); };
  const Span& last = series.spans.back();
  Nanos longest_tail = series.spans.size() == 1 ? last.length() : 0;
  for (const Span& span : std::span(series.spans).first(series.spans.size() - 1))
    longest_tail = std::max(longest_tail, span.end - work_ends(span));
  iterations.boundaries.push_back(
      std::max(boundary, work_ends(last) + std::clamp<Nanos>(last.end - work_ends(last), 0, longest_tail)));
  return iterations;
}

std::string range_label(std::string_view name) { return fmt::format("range '{}'", name); }

}  // namespace

std::string without_numbers(std::string_view name) {
  std::string pattern;
  for (const char letter : name) {
    const bool digit = letter >= '0' && letter <= '9';
    if (!digit) {
      pattern += letter;
    } else if (!pattern.ends_with('#')) {
      pattern += '#';
    }
  }
  return pattern;
}

std::optional<Iterations> iterations_of_range(const IssueOrder& order, std::string_view name) {
  const auto& names = order.trace().names;
  RangeSeries series = series_where(order, [&](const Range& range) { return names[range.name] == name; });
  if (series.spans.empty()) {
    series = series_where(order, [&](const Range& range) {
      const std::string pattern = without_numbers(names[range.name]);
      return pattern == name || trimmed(pattern.substr(0, pattern.find('#'))) == name;
    });
  }
  return on_gpu_timeline(order, series, range_label(name));
}

std::optional<Iterations> iterations_from_ranges(const IssueOrder& order) {
  const Trace& trace = order.trace();
  const RangeSeries steps =
      series_where(order, [](const Range& range) { return range.kind == RangeKind::profiler_step; });
  if (!steps.spans.empty()) return on_gpu_timeline(order, steps, "the profiler's steps");

  std::map<std::string, RangeSeries> by_pattern;
  std::vector<RangeSeries*> by_name(trace.names.size(), nullptr);
  for (const Range& range : trace.ranges) {
    if (range.kind != RangeKind::annotation || !is_in_scope(order, range)) continue;
    RangeSeries*& series = by_name[range.name];
    if (series == nullptr) series = &by_pattern[without_numbers(trace.names[range.name])];
    series->add(order, range);
  }
  std::erase_if(by_pattern, [&](const auto& entry) {
    return entry.second.spans.size() < fewest_repeats_of_a_range || entry.second.work < least_work_in_ranges;
  });
  if (by_pattern.empty()) return std::nullopt;
  // Of the ranges that repeat about as seldom as any, the one that holds the most.
  const auto repeats = [](const auto& entry) { return entry.second.spans.size(); };
  const std::size_t fewest = repeats(*std::ranges::min_element(by_pattern, {}, repeats));
  const auto outermost = std::ranges::max_element(by_pattern, {}, [&](const auto& entry) {
    return repeats(entry) <= fewest + fewest / 4 ? entry.second.work : 0.0;
  });
  return on_gpu_timeline(order, outermost->second, range_label(outermost->first));
}

}  // namespace dispatchprobe::analysis

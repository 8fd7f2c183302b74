#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <map>

#include "analysis/attribution/range_names.hpp"
#include "analysis/window/loops.hpp"
#include "analysis/window/sleeps.hpp"
#include "base/text.hpp"

namespace dispatchprobe::analysis {
namespace {

constexpr std::size_t fewest_repeats_of_a_range = 3;
constexpr double least_work_in_ranges = 0.6;  // of the work from the first of them to the last
constexpr double least_work_in_series = 0.3;  // of all the work; the rest may be other phases
// The last two are how vLLM marks one pass of its model.
constexpr auto words_for_a_step =
    spelt("step", "iteration", "iter", "frame", "request", "token", "execute context", "execute model");

// The ranges of one name that issued GPU work. Those that nest in one thread count once.
struct RangeSeries {
  std::map<Index, std::vector<Span>> by_thread;
  std::size_t count = 0;
  std::size_t first = 0;  // the places that they cover
  std::size_t end = 0;
  double work = 0;

  void add(const IssueOrder& order, const Range& range) {
    // Times are rounded, so of two that follow each other directly the second may seem to begin too soon.
    constexpr Nanos overlap_slack = microsecond;
    const std::size_t from = order.issued_before(range.start);
    const std::size_t to = order.issued_before(range.end);
    if (to <= from) return;
    std::vector<Span>& spans = by_thread[range.thread];
    if (!spans.empty() && std::min(range.start + overlap_slack, range.end - 1) < spans.back().end) return;
    spans.push_back(span_of(range));
    if (count++ == 0) first = from;
    work += order.work(std::max(from, end), std::max(to, end));
    end = std::max(to, end);
  }
};

template <typename Predicate>
RangeSeries series_where(const IssueOrder& order, Predicate matches) {
  RangeSeries series;
  for (const Range& range : order.trace().ranges) {
    if (order.follows(range.thread) && matches(range)) series.add(order, range);
  }
  return series;
}

// "train_step" and "Frame #" are, but not "all steps", "stepper" or "optimizer.step".
bool is_named_like_a_step(std::string_view name) {
  std::string words = " ";
  for (const unsigned char letter : name)
    words += std::isalpha(letter) != 0 ? static_cast<char>(std::tolower(letter)) : ' ';
  words += ' ';
  return words.find(" opt") == std::string::npos && std::ranges::any_of(words_for_a_step, [&](std::string_view word) {
           return words.find(fmt::format(" {} ", word)) != std::string::npos;
         });
}

// Whether the thread usually waits for the GPU between one range and the next.
bool are_waited_for(const Trace& trace, const RangeSeries& series) {
  std::size_t waits = 0;
  for (const auto& [thread, spans] : series.by_thread) {
    for (std::size_t index = 1; index < spans.size(); ++index) {
      const auto first = std::ranges::lower_bound(trace.calls, spans[index - 1].end, {}, &Call::start);
      const auto last = std::ranges::lower_bound(first, trace.calls.end(), spans[index].start, {}, &Call::start);
      const auto is_own_wait = [own = thread](const Call& call) { return call.thread == own && is_sync(call.kind); };
      waits += std::any_of(first, last, is_own_wait) ? 1 : 0;
    }
  }
  return 2 * waits > series.count;
}

// A paced step is its range and the work issued in it.
std::vector<Iteration> paced_steps(const IssueOrder& order, std::span<const Span> ranges) {
  std::vector<Iteration> steps;
  for (const Span& range : ranges) {
    Iteration& step = steps.emplace_back(
        step_of(order, order.issued_before(range.start), order.issued_before(range.end), range.start));
    step.calls = range;
    step.span.end = std::max(step.span.end, range.end);
  }
  return steps;
}

// Whether the gaps between steps are long and uneven as a rule, as between a server's requests.
bool come_at_random(std::span<const Nanos> gaps, Nanos step) {
  const Typical gap = typical_of({gaps.begin(), gaps.end()});
  return gap.median > least_waiting * static_cast<double>(step) && gap.deviation > uneven_waits * gap.median;
}

// The host may run far ahead, so a step begins when its range has begun and the GPU has come to its work. Work issued
// between two ranges belongs to the first.
std::vector<Iteration> busy_steps(const IssueOrder& order, std::span<const Span> ranges) {
  std::vector<Iteration> steps;
  std::vector<Nanos> gaps;
  Nanos longest_tail = ranges.size() == 1 ? ranges.back().length() : 0;
  for (std::size_t index = 0; index < ranges.size(); ++index) {
    const Span range = ranges[index];
    const bool last = index + 1 == ranges.size();
    const Span calls{range.start, last ? range.end : std::max(range.end, ranges[index + 1].start)};
    const std::size_t first = order.issued_before(range.start);
    // Uploads in a stream of their own can be many steps ahead.
    const Nanos working = order[order.first_kernel(first, order.issued_before(range.end)).value_or(first)].start;
    const Nanos reached = first == 0 ? range.start : std::min(order.finished(first), working);
    const Nanos start = std::max({steps.empty() ? no_time : steps.back().span.start, range.start, reached});
    if (!steps.empty()) gaps.push_back(start - steps.back().span.end);
    Iteration& step = steps.emplace_back(step_of(order, first, order.issued_before(calls.end), start));
    step.calls = calls;
    // The last range often also holds the profiler's stop, so it may outlast its work only as long as the others do.
    const Nanos tail = Span{step.span.end, range.end}.length();
    if (!last) longest_tail = std::max(longest_tail, tail);
    step.span.end += std::min(tail, longest_tail);
  }
  if (gaps.empty() || (come_at_random(gaps, median_latency(steps)) && !trains(order))) return steps;
  // A pause far beyond the usual, such as a checkpoint outside the range, would otherwise be in no step.
  const Nanos usual_gap = std::max<Nanos>(0, quantile(gaps, 0.5));
  for (std::size_t index = 0; index + 1 < steps.size(); ++index) {
    Span& span = steps[index].span;
    const Nanos next = steps[index + 1].span.start;
    if (next - span.end > 2 * usual_gap + span.length() / 2) span.end = next - usual_gap;
  }
  return steps;
}

Loop loop_of_thread(const IssueOrder& order, Index thread, std::vector<Span> ranges) {
  std::erase_if(ranges, [&](Span range) { return order.issued_before(range.start) == order.issued_before(range.end); });
  if (ranges.empty()) return {};
  Loop loop{.pauses = pauses_between(order, thread, ranges)};
  // A range around a loop's whole body also holds the wait for the next frame.
  if (loop.pauses.empty()) {
    std::vector<Span> awake = without_clocked_sleeps(order, thread, ranges);
    if (!awake.empty()) loop.pauses = pauses_between(order, thread, awake);
    if (!loop.pauses.empty()) {
      loop.chosen_by = less_its_sleep;
      ranges = std::move(awake);
    }
  }
  loop.steps = loop.pauses.empty() ? busy_steps(order, ranges) : paced_steps(order, ranges);
  for (Iteration& step : loop.steps) step.thread = thread;
  return loop;
}

std::optional<Loop> loop_of(const IssueOrder& order, const RangeSeries& series, std::string_view name) {
  if (series.count == 0) return std::nullopt;
  Loop loop;
  if (series.by_thread.size() > 1) {
    for (const auto& [thread, own] : order.by_thread()) {
      if (series.by_thread.contains(thread)) join(loop, loop_of_thread(own, thread, series.by_thread.at(thread)));
    }
  }
  if (loop.steps.empty()) {
    const auto most = std::ranges::max_element(series.by_thread, {}, [](const auto& own) { return own.second.size(); });
    loop = loop_of_thread(order, most->first, most->second);
  }
  loop.marked = true;
  loop.chosen_by.insert(0, name.empty() ? "the profiler's steps" : fmt::format("range '{}'", name));
  if (const auto word = trimmed(name.substr(0, name.find('#'))); !word.empty()) loop.name = word;
  return loop;
}

// Whether the thread usually issues more work before it sleeps, so that these ranges are only a stage of its steps.
bool is_a_stage(const IssueOrder& order, const Loop& loop) {
  if (!loop.paced() || loop.by_thread || !order.trace().provenance.knows_sleeps) return false;
  std::size_t with_more = 0;
  for (std::size_t index = 1; index < loop.steps.size(); ++index) {
    const std::size_t next = order.issued_before(loop.steps[index - 1].calls.end);
    const bool between = next < order.issued_before(loop.steps[index].calls.start);
    with_more += between && order.thread_of(next) == loop.steps[index].thread ? 1 : 0;
  }
  return 2 * with_more > loop.steps.size();
}

// "forward" and then "export" are one step. Returns whether most spans have grown by such later stages.
bool take_in_later_stages(RangeSeries& series, std::span<const RangeSeries> all) {
  std::size_t grown = 0;
  for (auto& [thread, spans] : series.by_thread) {
    std::vector<Span> stages;
    for (const RangeSeries& other : all) {
      if (other.by_thread.contains(thread) &&
          std::max(other.count, series.count) <= std::min(other.count, series.count) + 1)
        std::ranges::copy(other.by_thread.at(thread), std::back_inserter(stages));
    }
    std::ranges::sort(stages, {}, &Span::start);
    for (std::size_t index = 0; index < spans.size(); ++index) {
      Span& span = spans[index];
      const Nanos own_end = span.end;
      for (auto stage = std::ranges::lower_bound(stages, own_end, {}, &Span::start);
           stage != stages.end() && stage->start < span.end + millisecond &&
           (index + 1 == spans.size() || stage->end <= spans[index + 1].start);
           ++stage)
        span.end = std::max(span.end, stage->end);
      grown += span.end > own_end ? 1 : 0;
    }
  }
  return 2 * grown > series.count;
}

}  // namespace

std::optional<Loop> loop_of_range(const IssueOrder& order, std::string_view name) {
  const auto& names = order.trace().names;
  RangeSeries series = series_where(order, [&](const Range& range) { return names[range.name] == name; });
  if (series.count == 0) {
    series = series_where(order, [&](const Range& range) {
      const std::string pattern = without_numbers(names[range.name]);
      return pattern == name || trimmed(pattern.substr(0, pattern.find('#'))) == name;
    });
  }
  return loop_of(order, series, name);
}

std::optional<Loop> loop_from_ranges(const IssueOrder& order) {
  const Trace& trace = order.trace();
  const RangeSeries steps =
      series_where(order, [](const Range& range) { return range.kind == RangeKind::profiler_step; });
  if (steps.count > 0) return loop_of(order, steps, {});

  const std::vector<std::string> labels = annotation_labels(trace);
  std::map<std::string, RangeSeries> by_pattern;
  std::vector<RangeSeries*> by_name(trace.names.size(), nullptr);
  for (const Range& range : trace.ranges) {
    if (range.kind != RangeKind::annotation || !order.follows(range.thread)) continue;
    RangeSeries*& series = by_name[range.name];
    if (series == nullptr) series = &by_pattern[labels[range.name]];
    series->add(order, range);
  }
  std::vector<RangeSeries> stages;
  for (const auto& [label, series] : by_pattern) {
    if (label.find(':') == std::string::npos) stages.push_back(series);
  }
  std::erase_if(by_pattern, [&](const auto& entry) {
    const RangeSeries& series = entry.second;
    // Libraries mark their own calls, as "cub::DeviceScan". "XlaModule: jit_step" only issues a step, and has no wait.
    const bool of_a_library = entry.first.find(':') != std::string::npos &&
                              (!is_named_like_a_step(entry.first) || are_waited_for(trace, series));
    return of_a_library ||
           series.work < std::max(least_work_in_series, least_work_in_ranges * order.work(series.first, series.end)) ||
           (series.count < fewest_repeats_of_a_range && !is_named_like_a_step(entry.first));
  });
  const auto is_other = [](const auto& entry) { return !is_named_like_a_step(entry.first); };
  if (!std::ranges::all_of(by_pattern, is_other)) std::erase_if(by_pattern, is_other);
  if (by_pattern.empty()) return std::nullopt;
  // Of the ranges that repeat about as seldom as any, the one that holds the most.
  const auto repeats = [](const auto& entry) { return entry.second.count; };
  const std::size_t fewest = repeats(*std::ranges::min_element(by_pattern, {}, repeats));
  const auto outermost = std::ranges::max_element(by_pattern, {}, [&](const auto& entry) {
    return repeats(entry) <= fewest + fewest / 4 ? entry.second.work : 0.0;
  });
  std::optional<Loop> loop = loop_of(order, outermost->second, outermost->first);
  if (!loop || !is_other(*outermost)) return loop;
  if (loop->paced()) return is_a_stage(order, *loop) ? std::nullopt : loop;
  if (!take_in_later_stages(outermost->second, stages)) return loop;
  loop = loop_of(order, outermost->second, outermost->first);
  if (!loop) return loop;
  loop->name = "step";
  loop->chosen_by += " and those after it";
  return loop;
}

}  // namespace dispatchprobe::analysis

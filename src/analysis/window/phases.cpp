#include <algorithm>

#include "analysis/window/loops.hpp"

// Finds the loop with the most work, then looks in the same way at what comes before and after it.
namespace dispatchprobe::analysis {
namespace {

constexpr double least_phase = 0.05;      // of the time with GPU work; less is left to start-up or wind-down
constexpr std::size_t most_searches = 8;  // each costs a pass over the calls and ranges
constexpr Nanos most_of_a_step = 3;       // times the usual, so that one pause does not make a loop the main one

// A stretch of the run that could be the one described.
struct Part {
  SteadyPart part;
  Nanos weight = 0;  // the time that it takes
  std::vector<Phase> other_pieces;
};

Nanos time_in(const Loop& loop) {
  const Nanos length = span_of_steps(loop.steps).length();
  const Nanos most = most_of_a_step * median_latency(loop.steps);
  Nanos excess = 0;
  std::size_t long_steps = 0;
  for (const Iteration& step : loop.steps) {
    excess += std::max<Nanos>(0, step.span.length() - most);
    long_steps += step.span.length() > most ? 1 : 0;
  }
  return long_steps > 2 ? length : std::max(length - excess, most / most_of_a_step);
}

Coverage time_in_kernels(const IssueOrder& order) {
  Coverage running;
  for (const Operation& operation : order.trace().operations) {
    if (operation.kind == OperationKind::kernel && order.scope().holds(order.trace().streams[operation.stream]))
      running.add(span_of(operation));
  }
  return running;
}

class Divider {
 public:
  explicit Divider(const IssueOrder& all) : all_(all), loading_(time_loading(all)) {
    divide(all, all.extent());
    if (parts.size() > 1) weigh();
  }

  std::vector<Part> parts;  // the first holds the most work

 private:
  // `free` is the time that no other part has taken.
  void divide(const IssueOrder& order, Span free) {
    const std::optional<Loop> loop = searches_++ < most_searches ? find_loop(order) : std::nullopt;
    if (!loop || span_of_steps(loop->steps).length() == 0) return add_work(order, free);
    const Span span = span_of_steps(loop->steps);
    add_loop(*loop);
    // Threads of another loop go on beside it, so only what ends before it or begins after it is another phase.
    std::size_t first = 0;
    while (first < order.size() && order.finished(first + 1) <= span.start) ++first;
    std::size_t end = order.size();
    while (end > first && order[end - 1].start >= span.end) --end;
    // Less than a step may be one that the capture cut in two.
    const Nanos shortest =
        std::max(scaled(all_.extent().length(), least_phase), scaled(median_latency(loop->steps), 1.5));
    const Span before{free.start, span.start};
    const Span after{span.end, free.end};
    if (first > 0 && before.length() >= shortest) divide(order.part(0, first), before);
    if (end < order.size() && after.length() >= shortest) divide(order.part(end, order.size()), after);
  }

  void add_loop(const Loop& loop) {
    std::vector<Loop> pieces = steady_pieces(loop, loading_, unrecorded_stretch(all_.trace(), all_.scope().process));
    std::ranges::stable_sort(pieces, std::greater(), [](const Loop& piece) { return piece.steps.size(); });
    Part found{.weight = time_in(pieces.front())};
    found.part = part_of(all_.scope(), std::move(pieces.front()));
    for (Loop& piece : std::span(pieces).subspan(1)) {
      found.weight += time_in(piece);
      found.other_pieces.push_back(phase_of(part_of(all_.scope(), std::move(piece))));
    }
    parts.push_back(std::move(found));
  }

  void add_work(const IssueOrder& order, Span free) {
    const Span extent = order.extent().within(free);
    SteadyPart part{.scope = order.scope(), .span = {extent.clamp(end_of_start_up(order)), extent.end}};
    part.chosen_by = !parts.empty()                   ? "the longest phase"
                     : part.span.start > extent.start ? "the work after start-up"
                                                      : "all the work";
    parts.push_back({std::move(part)});
  }

  // Sets the weight of set-up and wind-down to 0. They have loops too: of uploads, of filling weights, of tuning.
  void weigh() {
    const Coverage kernels = time_in_kernels(all_);
    const auto is_clean_loop = [&](const Part& each) {
      return !each.part.steps.empty() && kernels.within(each.part.span) > 0 && loading_.within(each.part.span) == 0;
    };
    const bool computes = std::ranges::any_of(
        parts, [&](const Part& each) { return !each.part.steps.empty() && kernels.within(each.part.span) > 0; });
    for (Part& each : parts) {
      const Span span = each.part.span;
      const Nanos busy = kernels.within(span);
      const bool tunes = loading_.within(span) > 0 && std::ranges::any_of(parts, [&](const Part& later) {
                           return later.part.span.start >= span.end && is_clean_loop(later) &&
                                  4 * kernels.within(later.part.span) >= busy &&
                                  (!each.part.steps.empty() || loading_.within(span) > busy);
                         });
      // Only the GPU's time shows that a stretch with no loop, or one before the main loop, is more than set-up.
      if (each.part.steps.empty() || span.start < parts.front().part.span.start) each.weight = busy;
      if (tunes || (computes && busy == 0)) each.weight = 0;
    }
  }

  const IssueOrder& all_;
  Coverage loading_;
  std::size_t searches_ = 0;
};

// Epochs with an evaluation between them are phases of their own, and share their faults.
bool run_the_same_loop(const Trace& trace, const SteadyPart& one, const SteadyPart& other) {
  if (one.steps.empty() || other.steps.empty()) return &one == &other;
  const auto mark_of = [&](const SteadyPart& part) {
    const Iteration& step = part.steps[part.typical_step()];
    return std::pair(step.operations, step.last == no_index ? no_name : trace.operations[step.last].name);
  };
  return mark_of(one) == mark_of(other);
}

// Each loop's share goes to its heaviest phase, which stands for the others. Those must come first.
void share_out(const Trace& trace, std::span<Part> parts) {
  Nanos total = 0;
  for (const Part& each : parts) total += each.weight;
  for (Part& each : parts) each.part.share_of_run = 0;
  for (Part& each : parts) {
    Part& first = *std::ranges::find_if(
        parts, [&](const Part& other) { return run_the_same_loop(trace, each.part, other.part); });
    first.part.share_of_run += total > 0 ? share_of(each.weight, total) : 1;
  }
}

}  // namespace

Phase phase_of(const SteadyPart& part) {
  Phase phase{.kind = PhaseKind::work, .start_ns = part.span.start, .end_ns = part.span.end};
  if (part.steps.empty()) return phase;
  phase.kind = PhaseKind::loop;
  phase.steps = std::ssize(part.steps);
  phase.paced = part.paced();
  for (const Iteration& step : part.steps) phase.longest_step_ns = std::max(phase.longest_step_ns, step.span.length());
  return phase;
}

SteadyPart part_of(Scope scope, Loop loop) {
  SteadyPart part{{std::move(loop)}, scope};
  part.span = span_of_steps(part.steps);
  part.boundaries.reserve(part.steps.size() + 1);
  for (const Iteration& step : part.steps) part.boundaries.push_back(step.span.start);
  part.boundaries.push_back(part.span.end);
  return part;
}

SteadyPart main_part(const IssueOrder& order, std::optional<Nanos> at, std::vector<Phase>& others) {
  std::vector<Part> parts = Divider(order).parts;
  std::ranges::stable_sort(parts, std::greater(), &Part::weight);
  const Nanos heaviest = parts.front().weight;
  if (at) {
    const auto distance = [&](const Part& each) { return std::abs(each.part.span.clamp(*at) - *at); };
    const auto chosen = std::ranges::min_element(parts, {}, distance);
    std::rotate(parts.begin(), chosen, chosen + 1);
  }
  parts.front().weight = std::max(parts.front().weight, parts.front().part.span.length());
  const auto is_slight = [&](const Part& each) { return share_of(each.weight, heaviest) < least_phase; };
  parts.erase(std::remove_if(parts.begin() + 1, parts.end(), is_slight), parts.end());
  share_out(order.trace(), parts);

  SteadyPart window = std::move(parts.front().part);
  others = parts.front().other_pieces;
  for (Phase& piece : others) piece.same_loop = true;
  for (Part& other : std::span(parts).subspan(1)) {
    others.push_back(phase_of(other.part));
    others.insert(others.end(), other.other_pieces.begin(), other.other_pieces.end());
    if (other.part.share_of_run >= problem_gain) window.rivals.push_back(std::move(other.part));
  }
  return window;
}

}  // namespace dispatchprobe::analysis

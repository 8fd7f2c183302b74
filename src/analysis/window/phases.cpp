#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "analysis/kernel_names.hpp"
#include "analysis/window/loops.hpp"
#include "base/text.hpp"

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

Phase phase_of(const SteadyPart& part) {
  Phase phase{.kind = PhaseKind::work, .start_ns = part.span.start, .end_ns = part.span.end};
  if (part.steps.empty()) return phase;
  phase.kind = PhaseKind::loop;
  phase.steps = std::ssize(part.steps);
  return phase;
}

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

// Whether a stretch makes things ready: it loads code, allocates, or uploads with no kernel to use it.
bool is_setting_up(const Trace& trace, Scope scope, Span span) {
  constexpr Nanos slow_launch = 200 * microsecond;
  const auto first = std::ranges::lower_bound(trace.calls, span.start, {}, &Call::start);
  bool launches = false;
  for (auto call = first; call != trace.calls.end() && call->start < span.end; ++call) {
    if (trace.threads[call->thread].process != scope.process) continue;
    const bool launch = call->kind == CallKind::launch || call->kind == CallKind::graph_launch;
    if (call->kind >= CallKind::allocate || (launch && span_of(*call).length() >= slow_launch)) return true;
    launches = launches || launch;
  }
  return !launches;
}

// From the scope's first record to its last.
Span whole_run(const Trace& trace, const SteadyPart& window) {
  Span run = window.span;
  const auto widen = [&](Span span) { run = {std::min(run.start, span.start), std::max(run.end, span.end)}; };
  for (const Operation& operation : trace.operations) {
    if (window.scope.holds(trace.streams[operation.stream])) widen(span_of(operation));
  }
  for (const Call& call : trace.calls) {
    if (trace.threads[call.thread].process == window.scope.process) widen(span_of(call));
  }
  return run;
}

// Sets how long the GPU was busy in each phase, and what took at least half of it.
void describe_phases(const Trace& trace, SteadyPart& window) {
  struct Total {
    Nanos time = 0;
    std::uint64_t count = 0;
  };
  std::vector<std::map<std::pair<NameId, CopyDirection>, Total>> totals(window.phases.size());
  Coverage busy;
  std::size_t index = 0;
  for (const Operation& operation : trace.operations) {
    if (!window.scope.holds(trace.streams[operation.stream])) continue;
    busy.add(span_of(operation));
    while (index + 1 < totals.size() && operation.start >= window.phases[index].end_ns) ++index;
    if (window.phases[index].described || operation.kind == OperationKind::memset) continue;
    Total& total = totals[index][{operation.name, operation.direction}];
    total = {total.time + span_of(operation).length(), total.count + 1};
  }
  for (index = 0; index < totals.size(); ++index) {
    Phase& phase = window.phases[index];
    phase.busy_ns = busy.within({phase.start_ns, phase.end_ns});
    const auto most = std::ranges::max_element(totals[index], {}, [](const auto& entry) { return entry.second.time; });
    if (most == totals[index].end() || 2 * most->second.time < phase.busy_ns) continue;
    const auto [name, direction] = most->first;
    if (10 * phase.busy_ns < phase.end_ns - phase.start_ns && !phase.steps) continue;
    phase.what = name != no_name                         ? fmt::format("kernel '{}'", short_name(trace.names[name]))
                 : direction == CopyDirection::to_device ? counted(most->second.count, "upload")
                 : direction == CopyDirection::to_host   ? counted(most->second.count, "download")
                                                         : "";
  }
}

}  // namespace

SteadyPart part_of(Scope scope, Loop loop) {
  SteadyPart part{{std::move(loop)}, scope};
  part.span = span_of_steps(part.steps);
  part.boundaries.reserve(part.steps.size() + 1);
  for (const Iteration& step : part.steps) part.boundaries.push_back(step.span.start);
  part.boundaries.push_back(part.span.end);
  return part;
}

SteadyPart main_part(const IssueOrder& order, std::vector<Phase>& others) {
  std::vector<Part> parts = Divider(order).parts;
  const auto heaviest = std::ranges::max_element(parts, {}, &Part::weight);
  SteadyPart window = std::move(heaviest->part);
  others = heaviest->other_pieces;
  Nanos elsewhere = 0;
  for (const Part& other : parts) {
    if (&other == &*heaviest || share_of(other.weight, heaviest->weight) < least_phase) continue;
    elsewhere += other.weight;
    others.push_back(phase_of(other.part));
    others.insert(others.end(), other.other_pieces.begin(), other.other_pieces.end());
  }
  const Nanos own = std::max(heaviest->weight, window.span.length());
  if (elsewhere > 0) window.share_of_run = share_of(own, own + elsewhere);
  return window;
}

void tile_phases(const Trace& trace, std::vector<Phase> others, SteadyPart& window) {
  others.push_back(phase_of(window));
  others.back().described = true;
  std::ranges::stable_sort(others, {}, &Phase::start_ns);
  const Span run = whole_run(trace, window);
  Nanos reached = run.start;
  for (Phase& phase : others) {
    if (phase.start_ns > reached) {
      const bool warms_up = phase.described && window.warm_up > 0;
      const bool sets_up = warms_up || is_setting_up(trace, window.scope, {reached, phase.start_ns});
      window.phases.push_back({sets_up ? PhaseKind::start_up : PhaseKind::work, reached, phase.start_ns});
    }
    if (!window.phases.empty()) window.phases.back().end_ns = phase.start_ns;
    reached = phase.end_ns;
    window.phases.push_back(std::move(phase));
  }
  if (run.end > reached) window.phases.push_back({PhaseKind::wind_down, reached, run.end});
  for (Phase& phase : window.phases) {
    if (window.chosen_by_user && !phase.described) phase.kind = PhaseKind::work;
  }
  describe_phases(trace, window);
  const std::optional<Span> unrecorded = unrecorded_stretch(trace, window.scope.process);
  for (Phase& phase : window.phases) {
    phase.unrecorded = unrecorded && !phase.described &&
                       2 * unrecorded->within({phase.start_ns, phase.end_ns}).length() > phase.end_ns - phase.start_ns;
    if (phase.unrecorded)
      phase = {
          PhaseKind::work, phase.start_ns, phase.end_ns, phase.busy_ns, {}, "steps with GPU records off", false, true};
  }
}

}  // namespace dispatchprobe::analysis

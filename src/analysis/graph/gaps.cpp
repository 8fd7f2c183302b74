#include <algorithm>
#include <map>
#include <ranges>
#include <utility>

#include "analysis/attribution/range_names.hpp"
#include "analysis/graph/stages.hpp"
#include "analysis/window/sleeps.hpp"

namespace dispatchprobe::analysis {
namespace {

constexpr Nanos shortest_sleep = 100 * microsecond;  // waking a thread takes about this long
// A gap is other work once it is far longer than this program's usual one, within these bounds. One eager
// operation of a framework can take hundreds of microseconds, so there only the upper one counts.
constexpr Nanos shortest_stall = 150 * microsecond;
constexpr Nanos certain_stall = millisecond;
constexpr Nanos stall_over_usual_gap = 20;

// No tracer records locks. A thread that wakes soon after another has gone quiet, or has come out of a sync, is
// taken to have waited for it: PyTorch's backward thread, or workers that meet at a barrier.
void find_handoffs(Graph& graph) {
  std::vector<Step>& steps = graph.steps;
  std::vector<Nanos> resumes(steps.size(), std::numeric_limits<Nanos>::max() / 2);
  for (const Step& step : steps) {
    if (step.previous != no_index) resumes[step.previous] = step.start;
  }
  std::vector<Index> yields;
  for (Index index = 0; index < steps.size(); ++index) {
    if (steps[index].activity == Activity::pause) continue;
    if (steps[index].activity == Activity::sync || resumes[index] - steps[index].end >= shortest_sleep)
      yields.push_back(index);
  }
  const auto end_of = [&](Index index) { return steps[index].end; };
  std::ranges::stable_sort(yields, {}, end_of);

  for (Index index = 0; index < steps.size(); ++index) {
    Step& step = steps[index];
    if (step.gap < shortest_sleep) continue;
    const auto later = std::ranges::upper_bound(yields, step.start, {}, end_of);
    if (later == yields.begin()) continue;
    const Index source = *std::prev(later);
    const Step& other = steps[source];
    const bool let_go = other.activity == Activity::sync || resumes[source] > step.start;
    if (!let_go || source >= index || other.thread == step.thread) continue;
    if (step.start - other.end > step.gap / 2) continue;
    step.handoff = source;
    step.gap = step.start - other.end;
  }
}

// JAX copies on a pool of threads, which work only when a thread that launches has asked them to.
void tie_copying_threads(Graph& graph) {
  std::vector<bool> launches(graph.trace.threads.size());
  for (const Task& task : graph.tasks) {
    if (task.step != no_index && graph.operation(task).kind == OperationKind::kernel)
      launches[graph.steps[task.step].thread] = true;
  }
  Index latest = no_index;
  Index before_it = no_index;
  for (Index index = 0; index < graph.steps.size(); ++index) {
    Step& step = graph.steps[index];
    if (launches[step.thread]) before_it = std::exchange(latest, index);
    const Index source = latest != no_index && graph.steps[latest].end > step.start ? before_it : latest;
    if (launches[step.thread] || step.activity == Activity::pause || step.handoff != no_index || source == no_index)
      continue;
    const Nanos since = step.start - graph.steps[source].end;
    const bool follows_pause = step.previous != no_index && graph.steps[step.previous].activity == Activity::pause;
    if (since < 0 || (since >= step.gap && !follows_pause)) continue;
    step.handoff = source;
    step.gap = since;
  }
}

void book_overheads(Graph& graph) {
  struct Records {
    Coverage tracer;
    Coverage loading;
  };
  std::map<Index, Records> by_thread;  // no_index: the record does not say which
  for (const Overhead& overhead : graph.trace.overheads) {
    if (!span_of(overhead).meets(graph.window.span)) continue;
    if (overhead.kind == OverheadKind::tracer) by_thread[overhead.thread].tracer.add(span_of(overhead));
    if (overhead.kind == OverheadKind::loading) by_thread[overhead.thread].loading.add(span_of(overhead));
  }
  if (by_thread.empty()) return;
  const Records& anywhere = by_thread[no_index];
  for (Step& step : graph.steps) {
    if (step.activity == Activity::pause) continue;
    const Records& own = by_thread[step.thread];
    const Span call = span_of(step);
    const Nanos working = step.lead + std::max<Nanos>(0, step.tail);
    step.tracer_in_gap = own.tracer.within({step.start - step.gap, step.start});
    // A record with no thread may be a background flush, so it counts only where it made a call slow.
    const Nanos excess = std::max<Nanos>(0, working - graph.issue_cost);
    step.tracer_in_call =
        std::min(working, std::max(own.tracer.within(call), std::min(excess, anywhere.tracer.within(call))));
    const Nanos loading = std::max(own.loading.within(call), std::min(excess, anywhere.loading.within(call)));
    step.loading = std::min(working - step.tracer_in_call, std::max(loading, step.loading - step.tracer_in_call));
  }
}

void mark_stalls(Graph& graph) {
  std::vector<Nanos> gaps;
  for (const Step& step : graph.steps) {
    const bool follows_wait = step.previous != no_index && graph.steps[step.previous].wait != Wait::none;
    if (step.issues && !follows_wait && step.gap < shortest_stall) gaps.push_back(step.gap);
  }
  const Nanos usual = gaps.empty() ? 0 : quantile(gaps, 0.5);
  const bool interpreted = !graph.trace.provenance.framework.empty();
  graph.dispatch_gap =
      interpreted ? certain_stall : std::clamp(stall_over_usual_gap * usual, shortest_stall, certain_stall);
  for (Step& step : graph.steps) {
    const bool not_begun = graph.window.by_thread && step.previous == no_index && step.handoff == no_index;
    step.stalled = step.gap - step.tracer_in_gap >= graph.dispatch_gap && !not_begun;
  }
}

// A stall is a compiler's if a module is loaded before the thread issues again, or a range that says so holds a quarter
// of it: tracing and lowering come first, and lie outside that range.
void mark_compiling(Graph& graph) {
  const Trace& trace = graph.trace;
  if (std::ranges::none_of(graph.steps, [](const Step& step) { return step.stalled; })) return;
  std::map<Index, Coverage> in_compiler = time_in_compilers(trace);
  std::vector<bool> loads_next(trace.threads.size());
  for (auto& step : std::views::reverse(graph.steps)) {
    if (step.issues || step.call == no_index) loads_next[step.thread] = false;
    if (step.call != no_index && trace.calls[step.call].kind == CallKind::load_module) loads_next[step.thread] = true;
    if (!step.stalled) continue;
    step.compiles = loads_next[step.thread] || 4 * in_compiler[step.thread].within(gap_of(step)) > step.gap;
    step.stalled = !step.compiles;
  }
}

void mark_paging(Graph& graph) {
  graph.paging = time_paging(graph.trace, graph.migrations, graph.window.span);
  for (Step& step : graph.steps) {
    step.pages = step.stalled && !graph.window.steps.empty() && 2 * graph.paging.within(gap_of(step)) > step.gap;
    step.stalled = step.stalled && !step.pages;
  }
}

}  // namespace

void time_gaps(Graph& graph) {
  for (Step& step : graph.steps) {
    step.gap =
        Span{step.previous == no_index ? graph.window.span.start : graph.steps[step.previous].end, step.start}.length();
  }
  // Paced threads wake for their input, not for each other, except those that copy for JAX.
  if (graph.window.pauses.empty() || !graph.window.by_thread || graph.trace.provenance.framework == "jax")
    find_handoffs(graph);
  if (graph.trace.provenance.framework == "jax") tie_copying_threads(graph);
  book_overheads(graph);
  mark_stalls(graph);
  mark_compiling(graph);
  mark_paging(graph);
}

}  // namespace dispatchprobe::analysis

#include "analysis/critical_path.hpp"

#include <algorithm>
#include <utility>

namespace dispatchprobe::analysis {
namespace {

Cause cause_of_call(const Step& step) {
  switch (step.activity) {
    case Activity::issue:
      if (step.pageable) return Cause::copy;  // staging
      return step.wait == Wait::requested ? Cause::sync : Cause::launch;
    case Activity::ordering:
    case Activity::graph_building: return Cause::launch;
    case Activity::sync: return Cause::sync;
    case Activity::allocation: return Cause::alloc;
    case Activity::loading: return Cause::loading;
    case Activity::other:
    case Activity::pause:
    case Activity::window_end: break;
  }
  return Cause::host;
}

// Every booking moves one cursor back, never past the span's start, so the segments cannot overlap or leave holes.
class PathWalker {
 public:
  PathWalker(const Graph& graph, const PathSegment& end, const std::function<void(const PathSegment&)>& visit)
      : graph_(graph),
        visit_(visit),
        start_(end.span.start),
        cursor_(end.span.end),
        task_(end.task),
        step_(end.task == no_index ? end.step : no_index) {}

  void run() {
    // Contradictory times could lead in a circle. A step is passed at most twice: as a wait and as a submission.
    for (std::size_t moves = graph_.tasks.size() + 2 * graph_.steps.size(); moves > 0 && cursor_ > start_; --moves) {
      if (task_ != no_index) {
        pass_task();
      } else if (step_ != no_index) {
        pass_step();
      } else {
        break;
      }
    }
    task_ = step_ = no_index;
    book_until(start_, Cause::unexplained);
  }

 private:
  void book_until(Nanos time, Cause cause) {
    const Nanos start = std::max(time, start_);
    if (start >= cursor_) return;
    visit_({{start, cursor_}, cause, task_, step_});
    cursor_ = start;
  }

  void book(Nanos length, Cause cause, Nanos floor) {
    const Nanos fits = std::min(length, Span{floor, cursor_}.length());
    book_until(cursor_ - fits, cause);
  }

  void pass_task() {
    const Task& task = graph_.tasks[task_];
    const Nanos released = graph_.released(task);
    book_until(task.end, Cause::unexplained);
    book_until(task.start, task.busy_as);
    book(task.held_ns, task.held_by, released);
    if (task.gate == no_index) {
      book_until(released, Cause::launch);
      task_ = no_index;
      step_ = task.step;
      at_submission_ = true;
      return;
    }
    const Index from = graph_.edges[task.gate].from;
    book(graph_.tracer_between(graph_.tasks[from], task), Cause::tracer, released);
    book_until(released, Cause::dependency);
    task_ = from;
  }

  void pass_step() {
    const Step& step = graph_.steps[step_];
    const bool from_its_end = !std::exchange(at_submission_, false);
    const bool waited = from_its_end && step.released_by != no_index;
    const Nanos floor = waited ? graph_.tasks[step.released_by].end : step.start;
    if (!waited) book(step.tracer_in_call, Cause::tracer, floor);
    if (!waited) book(step.loading, Cause::loading, floor);
    if (from_its_end) book(Graph::overstay(step), step.overstays_by(), floor);
    if (step.activity == Activity::pause) book(step.tail, Cause::waiting, floor);
    book_until(floor, cause_of_call(step));
    if (waited) {
      task_ = step.released_by;
      step_ = no_index;
      return;
    }
    book(step.tracer_in_gap, Cause::tracer, step.start - step.gap);
    book_until(step.start - step.gap, step.compiles ? Cause::loading : Cause::host);
    step_ = step.handoff == no_index ? step.previous : step.handoff;
  }

  const Graph& graph_;
  const std::function<void(const PathSegment&)>& visit_;
  Nanos start_;
  Nanos cursor_;
  Index task_;
  Index step_;
  bool at_submission_ = false;
};

}  // namespace

void walk_path_from(const Graph& graph, const PathSegment& end, const std::function<void(const PathSegment&)>& visit) {
  PathWalker(graph, end, visit).run();
}

void walk_critical_path(const Graph& graph, const std::function<void(const PathSegment&)>& visit) {
  PathSegment end{graph.window.span};
  if (!graph.steps.empty() && graph.steps.back().activity == Activity::window_end)
    end.step = static_cast<Index>(graph.steps.size() - 1);
  for (Index index = 0; end.step == no_index && index < graph.tasks.size(); ++index) {
    const Task& task = graph.tasks[index];
    if (graph.on_device(task) && (end.task == no_index || task.end >= graph.tasks[end.task].end)) end.task = index;
  }
  walk_path_from(graph, end, visit);
}

std::vector<LedgerEntry> ledger_of(const Graph& graph) {
  std::vector<LedgerEntry> ledger(enum_names(Cause{}).size());
  for (std::size_t index = 0; index < ledger.size(); ++index) ledger[index].cause = static_cast<Cause>(index);
  walk_critical_path(graph, [&](const PathSegment& segment) {
    ledger[static_cast<std::size_t>(segment.cause)].ns += segment.span.length();
  });
  std::erase_if(ledger, [](const LedgerEntry& entry) { return entry.ns == 0; });
  std::ranges::stable_sort(ledger, std::greater{}, &LedgerEntry::ns);
  return ledger;
}

}  // namespace dispatchprobe::analysis

#include <algorithm>

#include "analysis/picture/stages.hpp"

// A finding's evidence gives the times of one example. This finds what lies there, and what held it up.
namespace dispatchprobe::analysis {
namespace {

std::optional<std::int64_t> evidence_number(const Finding& finding, std::string_view key) {
  for (const auto& [name, value] : finding.evidence) {
    if (name == key && std::holds_alternative<std::int64_t>(value)) return std::get<std::int64_t>(value);
  }
  return std::nullopt;
}

bool is_same_span(Span one, Span other) { return one.start == other.start && one.end == other.end; }

Spot spot_of_task(const Graph& graph, const Task& task) {
  return {.span = span_of(task), .stream = graph.operation(task).stream};
}

Spot spot_of_step(const Step& step, Span span) { return {.span = span, .thread = step.thread}; }

// The example is the wait before a task.
bool show_held_task(const Graph& graph, std::int64_t stream, Example& example) {
  const auto task = std::ranges::find_if(graph.tasks, [&](const Task& each) {
    return each.start == example.span.end && graph.on_device(each) && std::cmp_equal(graph.stream(each).id, stream);
  });
  if (task == graph.tasks.end()) return false;
  example.subject = spot_of_task(graph, *task);
  // A host function or another process leaves no record to point from.
  if (task->held_by != Cause::driver && 2 * task->held_ns > example.span.length()) return true;
  if (task->gate != no_index) {
    example.blocker = spot_of_task(graph, graph.tasks[graph.edges[task->gate].from]);
  } else if (task->step != no_index) {
    const Step& launch = graph.steps[task->step];
    example.blocker = spot_of_step(launch, {launch.start, launch.submitted()});
  }
  return true;
}

bool show_running_task(const Graph& graph, std::optional<std::int64_t> stream, Example& example) {
  const auto task = std::ranges::find_if(graph.tasks, [&](const Task& each) {
    return is_same_span(span_of(each), example.span) && (!stream || std::cmp_equal(graph.stream(each).id, *stream));
  });
  if (task != graph.tasks.end()) example.subject = spot_of_task(graph, *task);
  return task != graph.tasks.end();
}

// The example is a call, or the gap before one. It blocks the thread's next work if only that launch held the work.
void show_host_time(const Graph& graph, Example& example) {
  const auto step = std::ranges::find_if(graph.steps, [&](const Step& each) {
    return is_same_span(span_of(each), example.span) || is_same_span({each.start - each.gap, each.start}, example.span);
  });
  if (step == graph.steps.end()) return;
  const Spot host = spot_of_step(*step, example.span);
  example.subject = host;
  const auto launch = std::find_if(step, graph.steps.end(), [&](const Step& each) {
    return each.issues && each.submitted() >= example.span.end && graph.trace.calls[each.call].thread == host.thread;
  });
  if (launch == graph.steps.end() || graph.tasks[launch->first_task].gate != no_index) return;
  example.blocker = host;
  example.subject = spot_of_task(graph, graph.tasks[launch->first_task]);
}

// The example is a whole step. Most of it may be one task's wait for another, or else one task.
void show_largest_part(const Graph& graph, Example& example) {
  const auto fills = [&](Span part) { return 2 * part.within(example.span).length() > example.span.length(); };
  const Task* running = nullptr;
  for (Index index = 0; index < graph.tasks.size(); ++index) {
    const Task& task = graph.tasks[index];
    if (!graph.on_device(task) || !span_of(task).meets(example.span)) continue;
    if (task.start >= example.span.start && fills(span_of(task))) running = &task;
    if (task.gate == no_index || graph.ready(index) < example.span.start || !fills({graph.ready(index), task.start}))
      continue;
    example.blocker = spot_of_task(graph, graph.tasks[graph.edges[task.gate].from]);
    example.subject = spot_of_task(graph, task);
    return;
  }
  if (running != nullptr) example.subject = spot_of_task(graph, *running);
}

// Where the evidence has no time: the finding's longest call.
std::optional<Example> example_among_calls(const Trace& trace, const Finding& finding) {
  std::optional<Example> example;
  for (const Index index : finding.calls) {
    if (index == no_index) continue;
    const Span span = span_of(trace.calls[index]);
    if (example && span.length() <= example->span.length()) continue;
    example = {.code = finding.code, .span = span, .subject = Spot{.span = span, .thread = trace.calls[index].thread}};
  }
  return example;
}

std::optional<Example> example_of(const Subject& subject, const Finding& finding) {
  const Graph& graph = subject.graph;
  if (finding.area == Area::kernels && !subject.kernels.empty()) {
    const Spot top = spot_of_task(graph, graph.tasks[subject.kernels.front().first_task]);
    return Example{.code = finding.code, .span = top.span, .subject = top};
  }
  const auto start = evidence_number(finding, "start_ns");
  const auto end = evidence_number(finding, "end_ns");
  if (!start || !end) return example_among_calls(graph.trace, finding);
  auto stream = evidence_number(finding, "blocked_stream");
  if (!stream) stream = evidence_number(finding, "stream");
  Example example{.code = finding.code, .span = {*start, *end}};
  if (!show_running_task(graph, stream, example) && !(stream && show_held_task(graph, *stream, example)))
    show_host_time(graph, example);
  if (!example.subject) show_largest_part(graph, example);
  return example;
}

}  // namespace

std::vector<Example> examples_of(const Subject& subject, const Report& report) {
  std::vector<Example> examples;
  for (const Finding& finding : report.findings) {
    if (auto example = example_of(subject, finding)) examples.push_back(std::move(*example));
  }
  return examples;
}

}  // namespace dispatchprobe::analysis

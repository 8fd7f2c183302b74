#include "analysis/warnings.hpp"

#include <algorithm>

#include "analysis/rules/phrases.hpp"

namespace dispatchprobe::analysis {
namespace {

constexpr double notable_unexplained = 0.10;  // as much as a replay may be off
constexpr double distorting_tracer = 0.25;    // enough to turn a GPU-bound loop into a launch-bound one

const char* what_is_lacking(const Subject& subject) {
  const Graph& graph = subject.graph;
  Nanos without_call = 0;
  Nanos after_waits = 0;
  Nanos unseen = 0;
  for (const Task& task : graph.tasks) {
    if (task.held_by != Cause::unexplained) continue;
    (graph.operation(task).call == no_index ? without_call : (task.after_unknown_wait ? after_waits : unseen)) +=
        task.held_ns;
  }
  for (const Step& step : graph.steps) unseen += step.trims_pool ? 0 : Graph::overstay(step);
  const Nanos most = std::max({without_call, after_waits, unseen});
  if (subject.share(most) < least_gain) return "It does not show all that its streams and threads waited for.";
  if (most == without_call) return "It lacks the calls that issued its GPU work; record the CUDA API as well.";
  if (most == after_waits)
    return "It does not say which events its streams waited on, or they belong to another process.";
  const Scope scope = graph.window.scope;
  if (std::ranges::any_of(subject.trace.streams, [&](const Stream& stream) {
        return stream.device == scope.device && stream.process != scope.process;
      }))
    return "Other processes of the recording use this GPU too, and may have had their turn on it, or been starting up.";
  return "The GPU may have been running work that leaves no record, such as kernels launched from the device, a "
         "graph's loop, or nodes that the tracer lost, so that time is not counted as idle.";
}

}  // namespace

std::vector<std::string> warnings_about(const Subject& subject) {
  std::vector<std::string> warnings;
  const Predictor& predictor = subject.predictor;
  const double unexplained = subject.booked_share(Cause::unexplained);
  if (subject.graph.window.span.length() > 0 && !predictor.error()) {
    warnings.emplace_back("No gains are predicted: the recording's times contradict each other.");
  } else if (predictor.error() && !predictor.is_trusted()) {
    warnings.push_back(fmt::format("No gains are predicted: a replay of the recording is {} too {}. {}",
                                   format_percent(std::abs(*predictor.error())),
                                   *predictor.error() < 0 ? "short" : "long", what_is_lacking(subject)));
  } else if (unexplained >= notable_unexplained) {
    warnings.push_back(fmt::format("The recording leaves {} of the time unexplained. {}", format_percent(unexplained),
                                   what_is_lacking(subject)));
  }
  const Nanos traced = subject.working_time;
  if (!subject.graph.window.of_passes && subject.share(traced - predictor.untraced()) >= distorting_tracer) {
    warnings.push_back(fmt::format(
        "Tracing has changed the picture: about {} of the time{} is the tracer's. Gains are given without it.",
        format_percent(subject.share(traced - predictor.untraced())),
        subject.graph.window.paced() ? " inside steps" : ""));
  }
  if (subject.counters != nullptr && subject.counters->shared) {
    warnings.emplace_back(
        "Another process was on the GPU, or work that the recording lacks. Counters see the whole GPU, so their "
        "figures may include it, and no problem is claimed from them. Record again on a free GPU.");
  }
  if (setting_of(subject.trace, launch_blocking_variable) == "1") {
    warnings.emplace_back(
        "CUDA_LAUNCH_BLOCKING=1 makes every launch wait for its kernel, so nothing can overlap. Record again without "
        "it.");
  }
  return warnings;
}

}  // namespace dispatchprobe::analysis

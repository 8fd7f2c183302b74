#include "analysis/ranks/job.hpp"
#include "analysis/rules/phrases.hpp"

namespace dispatchprobe::analysis {

std::optional<Diagnosis> detect_exposed_communication(const Subject& subject) {
  const Graph& graph = subject.graph;
  const Exposure exposure = exposure_of(graph);
  if (subject.share(exposure.exposed_ns) < least_exposed) return std::nullopt;
  const std::optional<Waiting> waiting = subject.standing ? subject.standing->waiting : std::nullopt;
  // Waiting for a straggler is that finding's. And where the host is the limit, the GPU would only have idled.
  const Nanos for_stragglers = waiting && subject.standing->job.fault ? waiting->cost_ns : 0;
  const double cost = (subject.predictor.is_trusted() ? subject.predictor.gain(Fix::no_communication)
                                                      : subject.share(exposure.exposed_ns)) -
                      subject.share(for_stragglers);
  if (cost < least_exposed) return std::nullopt;

  const Task& worst = graph.tasks[exposure.worst];
  Diagnosis found{.headline = "The GPU computes nothing while it communicates.",
                  .evidence = {{"total_ns", exposure.total_ns},
                               {"exposed_ns", exposure.exposed_ns},
                               {"kernel", short_name(subject.trace.names[graph.operation(worst).name])},
                               {"start_ns", worst.start},
                               {"end_ns", worst.end}},
                  .strategy = StrategyId::overlap_communication,
                  .cost = cost};
  add_stream(found.evidence, "stream", graph, worst);
  for (const Task& task : graph.tasks) {
    if (task.busy_as == Cause::communication && graph.on_device(task) &&
        graph.operation(task).name == graph.operation(worst).name)
      found.calls.push_back(graph.operation(task).call);
  }
  found.summary = fmt::format(
      "Communication runs for {} of {}, and for {} of the time with no compute beside it. The longest is {}.",
      format_duration(exposure.total_ns), format_duration(subject.working_time),
      format_percent(subject.share(exposure.exposed_ns)), name_of_task(graph, worst));
  if (2 * exposure.in_compute_stream > exposure.exposed_ns)
    found.summary += " It is issued in the compute stream, where nothing can overlap it.";
  if (waiting && subject.standing->job.lacks_ranks) {
    found.obstacles.emplace_back(
        "This may be waiting for a rank whose file is missing, which no overlap cures. Analyze all the ranks' files.");
  } else if (waiting) {
    found.evidence.emplace_back("waiting_ns", waiting->total_ns);
    found.summary += fmt::format(" Of its time, {} is transfer, and the rest is waiting for other ranks.",
                                 format_percent(std::max(0.0, 1 - share_of(waiting->total_ns, exposure.total_ns))));
  } else {
    found.obstacles.emplace_back(
        "One rank cannot tell transfer from waiting for a slower rank, which no overlap cures. Analyze the other "
        "ranks' files together with this one.");
  }
  if (2 * exposure.total_ns > subject.working_time)
    found.obstacles.emplace_back("There is too little compute to hide it all: also send less, or less often.");
  return found;
}

}  // namespace dispatchprobe::analysis

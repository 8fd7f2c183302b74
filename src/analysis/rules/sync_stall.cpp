#include <algorithm>
#include <map>

#include "analysis/attribution/sites.hpp"
#include "analysis/rules/phrases.hpp"

namespace dispatchprobe::analysis {
namespace {

// A benchmark's few passes each end in a wait, and there a little idle time is no fault.
constexpr std::uint64_t many_stops = 16;
constexpr Nanos long_restart = 100 * microsecond;

struct Stops {
  Tally idle;                 // of the device, from a wait's release until the thread's next work starts
  Nanos host_ns = 0;          // the part of that in which the thread did its own work
  Nanos other_faults_ns = 0;  // and the part in which it allocated, built a graph or loaded code
  std::vector<std::pair<Nanos, Index>> each;  // its idle time and its step
  std::vector<Index> calls;
};

Nanos idle_after(const Subject& subject, const Step& wait, const Step& launch) {
  const Graph& graph = subject.graph;
  const Nanos released = wait.released_by == no_index ? wait.start : graph.tasks[wait.released_by].end;
  const Nanos resumed = std::min(graph.tasks[launch.first_task].start, launch.end + longest_wake_up);
  return std::max<Nanos>(0, subject.idle_within({released, resumed}) - launch.tracer_in_call);
}

// Waits with no launch between them are one stop.
Stops find_stops(const Subject& subject) {
  const Graph& graph = subject.graph;
  struct Stop {
    Index step = no_index;
    Nanos host_ns = 0;
    Nanos other_faults_ns = 0;
  };
  std::vector<Stop> open(graph.trace.threads.size());
  Stops stops;
  for (Index index = 0; index < graph.steps.size(); ++index) {
    const Step& step = graph.steps[index];
    Stop& stop = open[step.thread];
    if (step.activity == Activity::pause) stop = {};
    if (step.pages || step.compiles || graph.extra_work.contains(index)) stop = {};  // other findings have that time
    stop.host_ns += step.gap;
    if (step.activity == Activity::allocation || step.activity == Activity::graph_building ||
        step.activity == Activity::loading)
      stop.other_faults_ns += span_of(step).length();
    if (step.issues && stop.step != no_index) {
      const Step& wait = graph.steps[stop.step];
      const Nanos idle = idle_after(subject, wait, step);
      stops.idle.add(stop.step, idle, graph.iteration_of(wait));
      stops.each.emplace_back(idle, stop.step);
      stops.host_ns += std::min(idle, stop.host_ns);
      stops.other_faults_ns += std::min(idle, stop.other_faults_ns);
      stops.calls.push_back(wait.call);
      stop = {};
    }
    // One that outlasts the last recorded operation sat out something else, such as kernels launched from the device.
    if (step.wait != Wait::requested || Graph::overstay(step) > 0) continue;
    if (stop.step == no_index || span_of(step).length() > span_of(graph.steps[stop.step]).length()) stop = {index, 0};
  }
  return stops;
}

// A typical wait at the place that costs the most, slow steps aside.
const Step& usual_wait(const Graph& graph, std::vector<std::pair<Nanos, Index>> stops) {
  const auto place_of_stop = [&](const auto& stop) {
    const Call& call = graph.trace.calls[graph.steps[stop.second].call];
    return std::pair(call.name, call.stack);
  };
  std::vector<bool> is_slow(graph.window.iterations() + 1);
  for (const SlowIteration& slow : graph.window.slow) is_slow[slow.index] = true;
  std::map<std::pair<NameId, Index>, Nanos> costs;
  for (const auto& stop : stops)
    costs[place_of_stop(stop)] += is_slow[graph.iteration_of(graph.steps[stop.second])] ? 0 : stop.first;
  const auto costliest = std::ranges::max_element(costs, {}, [](const auto& entry) { return entry.second; })->first;
  std::erase_if(stops, [&](const auto& stop) { return place_of_stop(stop) != costliest; });
  // The costliest that comes in every other step at least: a rarer one precedes some other pause.
  const auto rarer = static_cast<std::ptrdiff_t>(std::min(stops.size(), graph.window.iterations()) / 2);
  std::ranges::nth_element(stops, stops.begin() + rarer, std::greater());
  return graph.steps[stops.begin()[rarer].second];
}

// Between two kernels, only single numbers go to the host and then back, with no long work of the host's.
Nanos idle_in_round_trips_of_numbers(const Subject& subject) {
  constexpr std::uint64_t one_number = 8;  // bytes
  const Graph& graph = subject.graph;
  if (graph.window.paced() || graph.window.of_passes) return 0;
  Nanos idle = 0;
  Nanos since = no_time;
  Nanos downloads = 0;
  Nanos uploads = 0;
  for (const Task& task : graph.tasks) {
    const bool is_number = graph.operation(task).bytes <= one_number;
    if (is_number && task.resource == Resource::download && uploads == 0) {
      ++downloads;
    } else if (is_number && task.resource == Resource::upload && downloads > 0) {
      ++uploads;
    } else {
      if (uploads > 0 && since != no_time && task.busy_as == Cause::kernel &&
          task.start - since < (downloads + uploads) * millisecond)
        idle += subject.idle_within({since, task.start});
      since = task.end;
      downloads = uploads = 0;
    }
  }
  return idle;
}

}  // namespace

std::optional<Diagnosis> detect_sync_stall(const Subject& subject) {
  const Graph& graph = subject.graph;
  Stops stops = find_stops(subject);
  if (stops.idle.count == 0) return std::nullopt;
  const bool only_closes_iterations = stops.idle.count <= graph.window.iterations() && !graph.window.of_passes;
  if (only_closes_iterations) {
    const bool slight = stops.idle.count < many_stops && stops.idle.mean_ns() < long_restart;
    if (slight || subject.share(stops.idle.total_ns) < least_gain) return std::nullopt;
  }
  // Each small read-back brings launches of its own, which go when the values are fetched together.
  const double chopped = share_of(idle_between_read_backs(subject), subject.predictor.untraced());
  const double trips = subject.share(idle_in_round_trips_of_numbers(subject));
  if (!subject.gains(Fix::defer_sync) && std::max(chopped, trips) < problem_gain) return std::nullopt;

  const Step& wait = usual_wait(graph, std::move(stops.each));
  Diagnosis found{.headline = "The host keeps waiting for the GPU, and then the GPU for the host.",
                  .evidence = evidence_of(stops.idle, span_of(wait)),
                  .strategy = StrategyId::defer_sync,
                  .cost = chopped,
                  .calls = std::move(stops.calls)};
  found.summary = fmt::format("The host stops for the GPU {}, as at {}{}. The GPU then idles for {}",
                              how_often(graph, stops.idle), name_of_call(graph, wait),
                              place_of(graph, wait, span_of(wait), found.evidence), each_time(stops.idle));
  if (2 * stops.other_faults_ns > stops.idle.total_ns - stops.host_ns)
    found.idle_ns = stops.idle.total_ns - stops.host_ns - stops.other_faults_ns;
  const double own_work = share_of(stops.host_ns, stops.idle.total_ns);
  found.summary += own_work >= 0.5
                       ? fmt::format(", {} of it while the host does work that could have run beside the GPU's.",
                                     format_percent(own_work))
                       : ".";
  found.evidence.insert(found.evidence.end(), {{"call", name_of_call(graph, wait)}, {"host_work_ns", stops.host_ns}});
  if (chopped >= problem_gain) {
    // A replay only moves the waits. Where that gains far less than they cost, its figure would hide the fault.
    if (subject.predictor.gain(Fix::defer_sync) < std::max(problem_gain, chopped / 2)) found.known_gain = 0;
    found.summary += fmt::format(
        " With the few launches before each, these read-backs take {} of the time. Combine the values on the GPU and "
        "read them once, or read less often: that gains more than moving the waits{}.",
        format_percent(std::min(chopped, 1.0)), found.known_gain ? "" : ", which is all that is predicted");
  } else if (trips >= problem_gain && 2 * subject.predictor.gain(Fix::defer_sync) < trips) {
    found.cost = trips;
    found.known_gain = 0;
    found.summary +=
        fmt::format(" Single numbers go to the host and others come back at once, which takes {} of the time.",
                    format_percent(trips));
  }
  if (own_work >= 0.5 && stops.host_ns >= millisecond * static_cast<Nanos>(stops.idle.count) && !graph.window.paced()) {
    found.obstacles.emplace_back(
        "If the host's work needs each step's result, launch the next step before doing that work. The gain assumes "
        "that the two overlap.");
  }
  if (!find_read_backs(graph).empty()) {
    found.obstacles.push_back(
        fmt::format("If a value that is read back decides what runs next, its wait cannot simply go: test it only "
                    "every few turns{}.",
                    subject.is_nvidia() && !subject.is_pytorch() ? ", or on the device, in a graph's WHILE node" : ""));
  }
  if (subject.program.in_jitted_loop && !only_closes_iterations) {
    found.advice =
        "the waits are inside a jitted loop. XLA reads a while_loop's condition back after each turn, so test it once "
        "in several. It also stops for each callback, so return those values from the loop.";
  }
  const Frame* frame = frame_of_call(subject.trace, wait.call);
  if (frame != nullptr && subject.trace.names[frame->callee].ends_with(".backward")) {
    found.advice =
        "a backward pass needs no waits: turn off torch.autograd.set_detect_anomaly, and take .item() and masks out of "
        "hooks and autograd.Functions.";
  }
  if (wait.issues && graph.tasks[wait.first_task].busy_as == Cause::kernel) {
    found.advice = "launches are returning only once their kernels have ended: unset CUDA_LAUNCH_BLOCKING.";
  }
  return found;
}

}  // namespace dispatchprobe::analysis

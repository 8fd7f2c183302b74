#include <algorithm>
#include <map>
#include <tuple>

#include "analysis/picture/stages.hpp"
#include "analysis/replay/changes.hpp"
#include "analysis/replay/replay.hpp"
#include "catalog/strategies.hpp"

namespace dispatchprobe::analysis {
namespace {

struct Cure {
  std::string strategy;
  Fixes fixes;                   // none where a replay cannot model it
  const Trial* trial = nullptr;  // null where it was not timed
};

// Among the trials that are about as fast as the best, one that a replay can show, and the advised one before others.
std::optional<Cure> measured_cure(const Report& report) {
  constexpr double about_as_fast = 0.9;  // trials drift by a few percent between runs
  const auto best = std::ranges::find_if(report.trials, is_faster);
  if (best == report.trials.end() || best->latency_ns) return std::nullopt;
  const Trial& trial = *std::ranges::max_element(report.trials, {}, [&](const Trial& each) {
    return std::tuple(is_faster(each) && each.speedup >= about_as_fast * best->speedup,
                      each.predicted_speedup.has_value(),
                      !report.findings.empty() && each.strategy == report.findings.front().strategy);
  });
  const catalog::Strategy* strategy = catalog::find_strategy(trial.strategy);  // a later release's may be unknown
  return Cure{trial.strategy, trial.predicted_speedup && strategy != nullptr ? strategy->fixes : Fixes{}, &trial};
}

std::optional<Cure> predicted_cure(const Subject& subject, const Report& report) {
  if (!subject.predictor.is_trusted()) return std::nullopt;
  for (const Finding& finding : report.findings) {
    if (finding.speedup.value_or(1) <= 1 + smallest_real_change) continue;
    const catalog::Strategy* strategy = catalog::find_strategy(finding.strategy);  // a straggler may have none
    if (strategy != nullptr && !strategy->fixes.empty()) return Cure{finding.strategy, strategy->fixes};
  }
  return std::nullopt;
}

// Where the iterations begin in the replay: as long after the earlier work has ended as in the recording.
std::vector<Nanos> replayed_bounds(const Graph& graph, const std::vector<Nanos>& ends) {
  std::vector<Nanos> bounds = iteration_bounds(graph);
  std::vector<Nanos> recorded(bounds.size(), bounds.front());
  std::vector<Nanos> replayed(bounds.size(), 0);
  for (Index index = 0; index < graph.tasks.size(); ++index) {
    const Task& task = graph.tasks[index];
    if (!graph.on_device(task)) continue;
    const std::size_t next = graph.window.iteration_at(task.start) + 1;
    recorded[next] = std::max(recorded[next], task.end);
    replayed[next] = std::max(replayed[next], ends[index]);
  }
  bounds.front() = 0;
  for (std::size_t next = 1; next < bounds.size(); ++next) {
    recorded[next] = std::max(recorded[next], recorded[next - 1]);
    replayed[next] = std::max(replayed[next], replayed[next - 1]);
    bounds[next] = std::max(bounds[next - 1], replayed[next] + bounds[next] - recorded[next]);
  }
  return bounds;
}

// Each iteration is moved to begin with the recorded one, so that they can be compared anywhere on the axis.
void draw_replayed_streams(const Graph& graph, Fixes fixes, const std::vector<Nanos>& ends,
                           const std::vector<Nanos>& bounds, const LaneIndex& recorded, Canvas& canvas) {
  const Changes changes(graph, fixes);
  const std::vector<Nanos> recorded_bounds = iteration_bounds(graph);
  std::map<Index, std::vector<std::pair<Nanos, Index>>> starts_by_lane;
  for (Index index = 0; index < graph.tasks.size(); ++index) {
    const Task& task = graph.tasks[index];
    const Index lane = recorded.of_stream[graph.operation(task).stream];
    if (lane == no_index) continue;
    const std::size_t iteration = graph.window.iteration_at(task.start);
    const Nanos end = ends[index] - bounds[iteration] + recorded_bounds[iteration];
    starts_by_lane[lane].emplace_back(end - changes.duration(task), index);
  }
  for (auto& [recorded_lane, starts] : starts_by_lane) {
    std::ranges::sort(starts);
    const Index stream = graph.operation(graph.tasks[starts.front().second]).stream;
    const Index lane = canvas.add_lane(Picture::LaneKind::stream, stream_label(graph, stream), true);
    for (const auto& [start, index] : starts) {
      const Task& task = graph.tasks[index];
      canvas.draw(lane, {start, start + changes.duration(task)}, Picture::ink_of(task.busy_as),
                  canvas.operation_name(graph.operation(task)));
    }
  }
}

}  // namespace

std::string draw_after(const Subject& subject, const Report& report, const LaneIndex& recorded, Canvas& canvas) {
  const Graph& graph = subject.graph;
  std::optional<Cure> cure = baseline_of(graph) != nullptr ? measured_cure(report) : std::nullopt;
  if (!cure) cure = predicted_cure(subject, report);
  if (!cure) return {};

  // The tracer's cost stays in, as it is in the lanes above. Else its removal would look like the strategy's gain.
  const std::vector<Nanos> ends = cure->fixes.empty() ? std::vector<Nanos>{} : replayed_ends(graph, cure->fixes);
  if (ends.empty() && cure->trial == nullptr) return {};
  if (!ends.empty()) {
    const std::vector<Nanos> bounds = replayed_bounds(graph, ends);
    draw_iterations(graph, bounds, "replayed", true, canvas);
    if (cure->trial != nullptr) draw_untraced(graph, *cure->trial, true, canvas);
    draw_replayed_streams(graph, cure->fixes, ends, bounds, recorded, canvas);
  } else {
    draw_untraced(graph, *cure->trial, true, canvas);
  }
  return cure->strategy;
}

}  // namespace dispatchprobe::analysis

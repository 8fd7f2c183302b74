#include <algorithm>
#include <cstdlib>
#include <map>
#include <tuple>

#include "analysis/window/iterations.hpp"

// Anything that happens once an iteration recurs at even distances in the sequence. Each kind of operation or wait
// is tried as such a marker. Among those whose repeats hold much of the work, the rarest marks the outermost loop.
namespace dispatchprobe::analysis {
namespace {

// How far an iteration's number of operations may be from the usual. A few repeats could be chance, so they must agree
// closely.
constexpr std::size_t many_repeats = 8;
constexpr double loose_tolerance = 0.25;
constexpr double strict_tolerance = 0.02;
constexpr double least_regular_share = 0.7;  // of the iterations between the first and the last regular one
constexpr double least_recurring_share = 0.8;
constexpr double least_work_in_loop = 0.3;
constexpr double least_work_against_best = 0.6;
constexpr std::size_t most_markers_an_iteration = 4;

struct Marker {
  std::vector<Index> places;  // the number of operations issued before each occurrence
  bool is_wait = false;
};

struct Loop {
  const Marker* marker = nullptr;
  std::size_t stride = 1;
  std::size_t first = 0;  // of the marker's occurrences, counted in strides
  std::size_t count = 0;
  double work = 0;

  Index place(std::size_t boundary) const { return marker->places[(first + boundary) * stride]; }
  Index length(std::size_t iteration) const { return place(iteration + 1) - place(iteration); }
};

enum class Streams : std::uint8_t { apart, together };

std::vector<Marker> markers_of(const IssueOrder& order, Streams streams) {
  const Trace& trace = order.trace();
  // Shapes are left out, as they may change between iterations.
  std::map<std::tuple<NameId, Index, OperationKind, CopyDirection, bool>, Marker> operations;
  for (Index place = 0; place < order.size(); ++place) {
    const Operation& operation = order[place];
    const bool opens_graph = operation.in_graph && (place == 0 || order[place - 1].call != operation.call);
    const Index stream = streams == Streams::apart ? operation.stream : 0;
    operations[{operation.name, stream, operation.kind, operation.direction, opens_graph}].places.push_back(place);
  }
  std::map<CallKind, Marker> waits;
  Index issued = 0;
  for (Index index = 0; index < trace.calls.size(); ++index) {
    const Call& call = trace.calls[index];
    if (!is_sync(call.kind) || trace.threads[call.thread].process != order.scope().process) continue;
    while (issued < order.size() && order.calls_begun(issued) <= index) ++issued;
    Marker& marker = waits[call.kind];
    marker.is_wait = true;
    if (marker.places.empty() || marker.places.back() != issued) marker.places.push_back(issued);
  }
  std::vector<Marker> markers;
  markers.reserve(waits.size() + operations.size());
  for (auto& entry : waits) markers.push_back(std::move(entry.second));
  for (auto& entry : operations) markers.push_back(std::move(entry.second));
  return markers;
}

// For each operation, how far away the nearest of its kind is.
std::vector<Index> distances_to_like(const std::vector<Marker>& markers, std::size_t operations) {
  std::vector<Index> distances(operations, no_index);
  for (const Marker& marker : markers) {
    for (std::size_t index = 1; !marker.is_wait && index < marker.places.size(); ++index) {
      const Index earlier = marker.places[index - 1];
      distances[marker.places[index]] = marker.places[index] - earlier;
      distances[earlier] = std::min(distances[earlier], marker.places[index] - earlier);
    }
  }
  return distances;
}

// An activation after each of a network's layers is evenly spaced too, but what lies between does not come back.
bool repeats_its_content(const Loop& loop, std::span<const Index> distances) {
  constexpr std::size_t most_samples = 997;  // prime, so that it does not fall into step with the loop
  const std::size_t operations = loop.place(loop.count) - loop.place(0);
  const std::size_t samples = std::min(most_samples, operations);
  const double reach = (1 + loose_tolerance) * static_cast<double>(operations) / static_cast<double>(loop.count);
  std::size_t recurring = 0;
  for (std::size_t sample = 0; sample < samples; ++sample) {
    recurring += distances[loop.place(0) + sample * operations / samples] <= reach ? 1 : 0;
  }
  return static_cast<double>(recurring) >= least_recurring_share * static_cast<double>(samples);
}

// The length of the iteration that holds the middle of the work, so that many tiny ones in start-up do not outvote the
// loop.
Nanos usual_length(const IssueOrder& order, const Loop& loop) {
  std::vector<std::pair<Index, float>> iterations(loop.count);
  for (std::size_t index = 0; index < loop.count; ++index) {
    iterations[index] = {loop.length(index), static_cast<float>(order.work(loop.place(index), loop.place(index + 1)))};
  }
  std::ranges::sort(iterations, {}, [](const auto& iteration) { return iteration.first; });
  double remaining = order.work(loop.place(0), loop.place(loop.count)) / 2;
  for (const auto& [length, work] : iterations) {
    remaining -= work;
    if (remaining < 0) return length;
  }
  return iterations.back().first;
}

// The stretch of `all` from its first to its last iteration of about the usual length, if most in between are so too.
std::optional<Loop> regular_part(const IssueOrder& order, const Loop& all, Nanos usual, double tolerance) {
  Loop loop = all;
  std::size_t regular = 0;
  for (std::size_t index = 0; index < all.count; ++index) {
    if (std::abs(Nanos{all.length(index)} - usual) > scaled(usual, tolerance)) continue;
    if (regular++ == 0) loop.first = index;
    loop.count = index - loop.first + 1;
    loop.work += order.work(all.place(index), all.place(index + 1));
  }
  const bool could_be_chance = regular < 2 || (regular == 2 && loop.length(0) != loop.length(loop.count - 1));
  if (could_be_chance || static_cast<double>(regular) < least_regular_share * static_cast<double>(loop.count))
    return std::nullopt;
  return loop;
}

std::optional<Loop> loop_of(const IssueOrder& order, const Marker& marker, std::size_t stride) {
  if (marker.places.size() <= 2 * stride) return std::nullopt;
  const Loop all{.marker = &marker, .stride = stride, .count = (marker.places.size() - 1) / stride};
  const Nanos usual = usual_length(order, all);
  const std::optional<Loop> loop = regular_part(order, all, usual, loose_tolerance);
  return loop && loop->count >= many_repeats ? loop : regular_part(order, all, usual, strict_tolerance);
}

// Copies that all come before the first of several kernels load the program's data.
std::size_t end_of_loading(const IssueOrder& order) {
  std::size_t first_kernel = 0;
  std::size_t kernels = 0;
  for (std::size_t place = 0; place < order.size(); ++place) {
    if (order[place].kind == OperationKind::kernel && kernels++ == 0) first_kernel = place;
  }
  return kernels > 2 ? first_kernel : 0;
}

std::vector<Loop> loops_marked_by(const IssueOrder& order, const std::vector<Marker>& markers) {
  const std::size_t loaded = end_of_loading(order);
  const std::vector<Index> distances = distances_to_like(markers, order.size());
  std::vector<Loop> loops;
  for (std::size_t stride = 1; loops.empty() && stride <= most_markers_an_iteration; ++stride) {
    for (const Marker& marker : markers) {
      const std::optional<Loop> loop = loop_of(order, marker, stride);
      if (!loop || loop->work < least_work_in_loop || loop->place(loop->count) <= loaded) continue;
      if (repeats_its_content(*loop, distances)) loops.push_back(*loop);
    }
  }
  return loops;
}

bool is_issued_by_several_threads(const IssueOrder& order) {
  Index seen = no_index;
  for (std::size_t place = 0; place < order.size(); ++place) {
    if (order[place].call == no_index) continue;
    const Index thread = order.trace().calls[order[place].call].thread;
    if (seen != no_index && thread != seen) return true;
    seen = thread;
  }
  return false;
}

// When each number of operations had finished, whichever they were. Among threads that run at their own pace, one slow
// launch would otherwise put all that was issued after it before the window.
std::vector<Nanos> times_finished_in_any_order(const IssueOrder& order) {
  std::vector<Nanos> times{order.finished(0)};
  times.reserve(order.size() + 1);
  for (std::size_t place = 0; place < order.size(); ++place) times.push_back(order[place].end);
  std::ranges::sort(times);
  return times;
}

double most_work_in(const std::vector<Loop>& loops) {
  return loops.empty() ? 0 : std::ranges::max(loops, {}, &Loop::work).work;
}

}  // namespace

std::optional<Iterations> iterations_from_sequence(const IssueOrder& order) {
  const std::vector<Marker> markers = markers_of(order, Streams::apart);
  std::vector<Loop> loops = loops_marked_by(order, markers);
  if (loops.empty()) return std::nullopt;
  // Threads that run one loop, each in its own stream and at its own time, hold only part of the work each.
  std::vector<Marker> shared_markers;
  std::vector<Nanos> finished;
  if (most_work_in(loops) < least_work_against_best && is_issued_by_several_threads(order)) {
    shared_markers = markers_of(order, Streams::together);
    std::vector<Loop> shared = loops_marked_by(order, shared_markers);
    if (most_work_in(loops) < least_work_against_best * most_work_in(shared)) {
      loops = std::move(shared);
      finished = times_finished_in_any_order(order);
    }
  }

  const double most_work = most_work_in(loops);
  std::erase_if(loops, [&](const Loop& loop) { return loop.work < least_work_against_best * most_work; });
  // Of the markers of one loop, a wait is where its iterations really end.
  const auto mean_length = [](const Loop& loop) {
    return static_cast<double>(loop.place(loop.count) - loop.place(0)) / static_cast<double>(loop.count);
  };
  const double longest = mean_length(std::ranges::max(loops, {}, mean_length));
  std::erase_if(loops, [&](const Loop& loop) { return mean_length(loop) < least_regular_share * longest; });
  const Loop best = std::ranges::min(
      loops, {}, [](const Loop& loop) { return std::tuple(!loop.marker->is_wait, ~loop.count, loop.place(0)); });

  const double longest_step = (best.marker->is_wait ? least_regular_share : 1 + strict_tolerance) * mean_length(best);
  for (const Marker& marker : markers) {
    if (!marker.is_wait || !finished.empty()) continue;
    if (auto steps = iterations_between_waits(order, marker.places, longest_step, best.work)) return steps;
  }

  Iterations iterations{.chosen_by = "repeating operations"};
  // With no wait to end each one, the layers of a single forward pass look just like steps.
  if (!best.marker->is_wait && !order.trace().provenance.framework.empty())
    iterations.chosen_by += ", which may be a model's layers";
  iterations.boundaries.reserve(best.count + 1);
  for (std::size_t boundary = 0; boundary <= best.count; ++boundary) {
    const Index place = best.place(boundary);
    iterations.boundaries.push_back(finished.empty() ? order.finished(place) : finished[place]);
  }
  return iterations;
}

}  // namespace dispatchprobe::analysis

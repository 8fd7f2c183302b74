#include <algorithm>
#include <cstdlib>
#include <map>
#include <tuple>

#include "analysis/window/iterations.hpp"

// Anything that happens once an iteration recurs at even distances in the sequence. Each kind of operation or wait
// is tried as such a marker. Among those whose repeats hold much of the work, the rarest marks the outermost loop.
namespace dispatchprobe::analysis {
namespace {

constexpr Nanos length_tolerance = 4;        // an iteration may have a quarter more or fewer operations than most
constexpr double least_regular_share = 0.7;  // of the iterations between the first and the last regular one
constexpr double least_work_in_loop = 0.3;
constexpr double least_work_against_best = 0.6;
constexpr double weight_of_a_copy = 1.0 / 16;  // beside a kernel's: loading weights is a loop too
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
};

std::vector<Marker> markers_of(const IssueOrder& order) {
  const Trace& trace = order.trace();
  // Shapes are left out, as they may change between iterations.
  std::map<std::tuple<NameId, Index, OperationKind, CopyDirection, bool>, Marker> operations;
  for (Index place = 0; place < order.size(); ++place) {
    const Operation& operation = order[place];
    const bool opens_graph = operation.in_graph && (place == 0 || order[place - 1].call != operation.call);
    operations[{operation.name, operation.stream, operation.kind, operation.direction, opens_graph}].places.push_back(
        place);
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

// The share of all work that comes before each place: half by count, half by time.
std::vector<double> work_before(const IssueOrder& order) {
  const auto weight = [&](std::size_t place) {
    return order[place].kind == OperationKind::kernel ? 1 : weight_of_a_copy;
  };
  const auto time = [&](std::size_t place) {
    return weight(place) * static_cast<double>(span_of(order[place]).length() + 1);
  };
  double all_weight = 0;
  double all_time = 0;
  for (std::size_t place = 0; place < order.size(); ++place) {
    all_weight += weight(place);
    all_time += time(place);
  }
  std::vector<double> before(order.size() + 1, 0);
  for (std::size_t place = 0; place < order.size(); ++place) {
    before[place + 1] = before[place] + (weight(place) / all_weight + time(place) / all_time) / 2;
  }
  return before;
}

std::optional<Loop> loop_of(const Marker& marker, std::size_t stride, const std::vector<double>& work) {
  if (marker.places.size() <= 2 * stride) return std::nullopt;
  Loop loop{.marker = &marker, .stride = stride};
  const auto length = [&](std::size_t index) { return Nanos{loop.place(index + 1)} - loop.place(index); };
  std::vector<Nanos> lengths((marker.places.size() - 1) / stride);
  for (std::size_t index = 0; index < lengths.size(); ++index) lengths[index] = length(index);

  // The length of the iteration that holds the median operation: many tiny ones in start-up do not outvote the loop.
  std::ranges::sort(lengths);
  Nanos remaining = (Nanos{loop.place(lengths.size())} - loop.place(0)) / 2;
  const Nanos usual = *std::ranges::find_if(lengths, [&](Nanos each) { return (remaining -= each) < 0; });

  std::size_t regular = 0;
  std::size_t first = 0;
  std::size_t last = 0;
  for (std::size_t index = 0; index < lengths.size(); ++index) {
    if (std::abs(length(index) - usual) > usual / length_tolerance) continue;
    if (regular++ == 0) first = index;
    last = index;
    loop.work += work[loop.place(index + 1)] - work[loop.place(index)];
  }
  const std::size_t count = last - first + 1;
  const bool could_be_chance = regular < 2 || (regular == 2 && length(first) != length(last));
  if (could_be_chance || static_cast<double>(regular) < least_regular_share * static_cast<double>(count))
    return std::nullopt;
  loop.first = first;
  loop.count = count;
  return loop;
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

}  // namespace

std::optional<Iterations> iterations_from_sequence(const IssueOrder& order) {
  const std::vector<Marker> markers = markers_of(order);
  const std::vector<double> work = work_before(order);
  const std::size_t loaded = end_of_loading(order);
  std::vector<Loop> loops;
  for (std::size_t stride = 1; loops.empty() && stride <= most_markers_an_iteration; ++stride) {
    for (const Marker& marker : markers) {
      const std::optional<Loop> loop = loop_of(marker, stride, work);
      if (loop && loop->work >= least_work_in_loop && loop->place(loop->count) > loaded) loops.push_back(*loop);
    }
  }
  if (loops.empty()) return std::nullopt;

  const double most_work = std::ranges::max(loops, {}, &Loop::work).work;
  std::erase_if(loops, [&](const Loop& loop) { return loop.work < least_work_against_best * most_work; });
  // Of the markers of one loop, a wait is where its iterations really end.
  const auto usual_length = [](const Loop& loop) {
    return static_cast<double>(loop.place(loop.count) - loop.place(0)) / static_cast<double>(loop.count);
  };
  const double longest = usual_length(std::ranges::max(loops, {}, usual_length));
  std::erase_if(loops, [&](const Loop& loop) { return usual_length(loop) < least_regular_share * longest; });
  const Loop best = std::ranges::min(
      loops, {}, [](const Loop& loop) { return std::tuple(!loop.marker->is_wait, ~loop.count, loop.place(0)); });

  Iterations iterations{.chosen_by = "repeating operations"};
  iterations.boundaries.reserve(best.count + 1);
  for (std::size_t boundary = 0; boundary <= best.count; ++boundary) {
    iterations.boundaries.push_back(order.finished(best.place(boundary)));
  }
  return iterations;
}

}  // namespace dispatchprobe::analysis

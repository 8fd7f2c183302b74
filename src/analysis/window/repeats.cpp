#include "analysis/window/repeats.hpp"

#include <algorithm>
#include <cstdlib>
#include <map>
#include <optional>
#include <tuple>
#include <utility>

namespace dispatchprobe::analysis {
namespace {

// How far an iteration's number of operations may be from the usual. A few repeats must agree closely.
constexpr double loose_tolerance = 0.25;
constexpr double strict_tolerance = 0.02;
constexpr double least_regular_share = 0.7;  // of the iterations between the first and the last regular one
constexpr double least_recurring_share = 0.8;
constexpr double least_work_in_loop = 0.3;
constexpr std::size_t most_markers_an_iteration = 4;
constexpr std::size_t most_waits_an_iteration = 6;

// An optimizer launches its kernel a few times in a row, once a step: a....a.a.a............a.a.a............a.a.a
std::optional<Marker> runs_of(const Marker& marker) {
  const std::vector<Index>& places = marker.places;
  if (marker.is_wait || places.size() < many_repeats) return std::nullopt;
  std::vector<Index> distances(places.size() - 1);
  for (std::size_t index = 0; index < distances.size(); ++index) distances[index] = places[index + 1] - places[index];
  // The third longest, since set-up and warm-up each leave a long one.
  const auto third = distances.begin() + 2;
  std::ranges::nth_element(distances, third, std::greater());
  Marker runs{.places = {places.front()}, .of_runs = true};
  Nanos between = 0;
  for (std::size_t index = 1; index < places.size(); ++index) {
    if (2 * (places[index] - places[index - 1]) < *third) continue;
    runs.places.push_back(places[index]);
    between += places[index] - places[index - 1];
  }
  const bool short_runs = 3 * between > 2 * Nanos{places.back() - places.front()};
  return short_runs && 3 * runs.places.size() <= 2 * places.size() ? std::optional(runs) : std::nullopt;
}

// For each operation, how far away the nearest of its kind is, in any stream: a loop may deal its turns out over
// several.
std::vector<Index> distances_to_like(const IssueOrder& order) {
  std::vector<Index> distances(order.size(), no_index);
  std::map<std::pair<NameId, CopyDirection>, Index> latest;
  for (Index place = 0; place < order.size(); ++place) {
    const auto [entry, is_first] = latest.try_emplace({order[place].name, order[place].direction}, place);
    if (is_first) continue;
    const Index earlier = std::exchange(entry->second, place);
    distances[place] = place - earlier;
    distances[earlier] = std::min(distances[earlier], place - earlier);
  }
  return distances;
}

// An activation after each of a network's layers is evenly spaced too, but what lies between does not come back.
bool repeats_its_content(const Repeat& loop, std::span<const Index> distances) {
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
Nanos usual_length(const IssueOrder& order, const Repeat& loop) {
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
std::optional<Repeat> regular_part(const IssueOrder& order, const Repeat& all, Nanos usual, double tolerance) {
  Repeat loop = all;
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

std::optional<Repeat> repeat_of(const IssueOrder& order, const Marker& marker, std::size_t stride) {
  if (marker.places.size() <= 2 * stride) return std::nullopt;
  const Repeat all{.marker = &marker, .stride = stride, .count = (marker.places.size() - 1) / stride};
  const Nanos usual = usual_length(order, all);
  const std::optional<Repeat> loop = regular_part(order, all, usual, loose_tolerance);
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

}  // namespace

Stretch usual_turn(const Repeat& repeat) {
  std::vector<std::pair<Index, std::size_t>> lengths;
  lengths.reserve(repeat.count);
  for (std::size_t index = 0; index < repeat.count; ++index) lengths.emplace_back(repeat.length(index), index);
  return turn_of(repeat, quantile(lengths, 0.5).second);
}

Index count_lacking(const IssueOrder& order, Stretch of, Stretch in) {
  std::map<std::pair<NameId, CopyDirection>, Index> counts;
  for (Index place = in.first; place < in.end; ++place) ++counts[{order[place].name, order[place].direction}];
  Index lacking = 0;
  for (Index place = of.first; place < of.end; ++place) {
    Index& count = counts[{order[place].name, order[place].direction}];
    count > 0 ? --count : ++lacking;
  }
  return lacking;
}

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
    if (!is_sync(call.kind) || !order.follows(call.thread)) continue;
    while (issued < order.size() && order.calls_begun(issued) <= index) ++issued;
    Marker& marker = waits[call.kind];
    marker.is_wait = true;
    if (marker.places.empty() || marker.places.back() != issued) marker.places.push_back(issued);
  }
  std::vector<Marker> markers;
  markers.reserve(waits.size() + operations.size());
  for (auto& entry : waits) markers.push_back(std::move(entry.second));
  for (auto& entry : operations) markers.push_back(std::move(entry.second));
  for (std::size_t index = 0, plain = markers.size(); index < plain; ++index) {
    if (std::optional<Marker> runs = runs_of(markers[index])) markers.push_back(std::move(*runs));
  }
  return markers;
}

Repeats find_repeats(const IssueOrder& order, const std::vector<Marker>& markers) {
  const std::size_t loaded = end_of_loading(order);
  const std::vector<Index> distances = distances_to_like(order);
  const auto add = [&](std::vector<Repeat>& repeats, const Marker& marker, std::size_t stride) {
    const std::optional<Repeat> repeat = repeat_of(order, marker, stride);
    const bool counts = repeat && repeat->work >= least_work_in_loop && repeat->place(repeat->count) > loaded &&
                        repeats_its_content(*repeat, distances);
    if (counts) repeats.push_back(*repeat);
    return counts;
  };
  Repeats found;
  for (std::size_t stride = 1; found.even.empty() && stride <= most_markers_an_iteration; ++stride) {
    for (const Marker& marker : markers) add(found.even, marker, stride);
  }
  for (const Marker& marker : markers) {
    std::size_t stride = 1;
    while (marker.is_wait && stride <= most_waits_an_iteration && !add(found.grouped, marker, stride)) ++stride;
  }
  return found;
}

}  // namespace dispatchprobe::analysis

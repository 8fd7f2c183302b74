#pragma once

#include <vector>

#include "analysis/window/issue_order.hpp"

// Anything that happens once an iteration recurs at even distances in the sequence of operations. Each kind of
// operation or wait is tried as such a marker.
namespace dispatchprobe::analysis {

inline constexpr std::size_t many_repeats = 8;  // fewer could be chance

struct Marker {
  std::vector<Index> places;  // the number of operations issued before each occurrence
  bool is_wait = false;
  bool of_runs = false;  // it stands for each run of another marker
};

// A stretch in which a marker recurs evenly.
struct Repeat {
  const Marker* marker = nullptr;
  std::size_t stride = 1;
  std::size_t first = 0;  // of the marker's occurrences, counted in strides
  std::size_t count = 0;
  double work = 0;

  Index place(std::size_t boundary) const { return marker->places[(first + boundary) * stride]; }
  Index length(std::size_t iteration) const { return place(iteration + 1) - place(iteration); }
  double mean_length() const { return static_cast<double>(place(count) - place(0)) / static_cast<double>(count); }
};

struct Stretch {
  Index first = 0;
  Index end = 0;

  Index size() const { return end - first; }
};

inline Stretch turn_of(const Repeat& repeat, std::size_t index) {
  return {repeat.place(index), repeat.place(index + 1)};
}
Stretch usual_turn(const Repeat& repeat);

inline bool are_of_one_kind(const Operation& one, const Operation& other) {
  return one.name == other.name && one.direction == other.direction;
}

// How many of the operations of one stretch have no counterpart in another.
Index count_lacking(const IssueOrder& order, Stretch of, Stretch in);

std::vector<Marker> markers_of(const IssueOrder& order);

struct Repeats {
  std::vector<Repeat> even;
  // Of every few waits. Uneven waits even out that way too, so these only serve to divide a loop that is known.
  std::vector<Repeat> grouped;
};

// Those that hold much of the work. They refer to the markers.
Repeats find_repeats(const IssueOrder& order, const std::vector<Marker>& markers);

// The place of each step's first operation, and then the end of the last. Fewer than two if there is no step.
std::vector<Index> cut_into_steps(const IssueOrder& order, const Repeat& repeat);

}  // namespace dispatchprobe::analysis

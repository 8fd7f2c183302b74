#include "formats/export/lanes.hpp"

#include <algorithm>

namespace dispatchprobe::formats {

std::size_t Lanes::place(Nanos start, Nanos end) {
  for (; !taken_.empty() && taken_.top().first <= start; taken_.pop()) free_.push(taken_.top().second);
  std::size_t lane = taken_.size();
  if (!free_.empty()) {
    lane = free_.top();
    free_.pop();
  }
  // A span of no length holds its lane for an instant, or it would be drawn inside the next.
  taken_.emplace(std::max(end, start + 1), lane);
  return lane;
}

std::size_t NestingLanes::place(Nanos start, Nanos end) {
  while (!open_ends_.empty() && open_ends_.back() <= start) open_ends_.pop_back();
  if (open_ends_.size() == deepest || (!open_ends_.empty() && open_ends_.back() < end))
    return 1 + crossing_.place(start, end);
  open_ends_.push_back(end);
  return 0;
}

}  // namespace dispatchprobe::formats

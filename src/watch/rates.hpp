#pragma once

#include <algorithm>

#include "watch/sample.hpp"

namespace dispatchprobe::watch {

// How fast a total grew, a second. One that fell has wrapped or started again, and gives none.
inline Figure growth(Figure before, Figure after, Nanos elapsed) {
  if (!before || !after || *after < *before || elapsed <= 0) return std::nullopt;
  return (*after - *before) * second / static_cast<double>(elapsed);
}

// For a total of seconds. The system counts in ticks, so it can seem to outrun the clock.
inline Figure share_of_time(Figure before, Figure after, Nanos elapsed) {
  const Figure share = growth(before, after, elapsed);
  return share ? Figure(std::min(*share, 1.0)) : std::nullopt;
}

}  // namespace dispatchprobe::watch

#pragma once

#include <map>
#include <optional>

#include "twin/excerpt.hpp"

namespace dispatchprobe::twin {

// A kernel that shared the SMs has paid for that in its recorded duration. A spinning kernel of the same shape would
// wait for room and then spin for all of it, and so pay twice.
struct Crowding {
  Nanos behind = 0;     // it moved in while a kernel that filled the GPU drained, which took this much of its duration
  bool beside = false;  // it ran beside another kernel in any other way
  std::optional<std::uint32_t> most_blocks;  // that leave room for those, where its own grid would not
};

// By task, for the excerpt's kernels that overlapped another stream's.
std::map<Index, Crowding> find_crowding(const analysis::Graph& graph, const Excerpt& excerpt);

}  // namespace dispatchprobe::twin

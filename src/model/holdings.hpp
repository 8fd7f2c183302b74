#pragma once

#include <span>
#include <vector>

#include "model/report.hpp"

namespace dispatchprobe {

struct MemorySite {
  Site site;  // its share is of all that the holdings hold, or gained
  std::int64_t bytes = 0;
};

// The lines that hold or gained memory, the largest first.
std::vector<MemorySite> sites_holding(std::span<const Holding> holdings, std::size_t most);

}  // namespace dispatchprobe

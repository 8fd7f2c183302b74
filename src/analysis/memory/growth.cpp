#include <algorithm>

#include "analysis/memory/memory.hpp"

// Only memory that is never given back counts, so each step's level is the least of all from then on:
//
//   a leak  ▁▂▂▃▄▄▅▆▆▇█    a cache  ▁▃▅▆▇▇█████    a collector  ▁▃▅▇▁▃▅▇▁▃▅, which is ▁▁▁▁▁▁▁▁▁▃▅
namespace dispatchprobe::analysis {

std::optional<double> steady_growth(std::vector<std::int64_t> floors) {
  constexpr std::size_t fewest_steps = 8;  // two for each quarter
  if (floors.size() < fewest_steps) return std::nullopt;
  for (std::size_t step = floors.size() - 1; step-- > 0;) floors[step] = std::min(floors[step], floors[step + 1]);

  // The first quarter may hold any warm-up. An allocator grows in lumps, so a quarter may have half another's.
  const std::size_t last = floors.size() - 1;
  const auto in_quarter = [&](std::size_t quarter) {
    return floors[last * quarter / 4] - floors[last * (quarter - 1) / 4];
  };
  if (in_quarter(2) <= 0 || in_quarter(3) <= 0 || 2 * in_quarter(4) < in_quarter(2)) return std::nullopt;

  std::vector<std::size_t> rises;
  std::size_t longest_pause = 0;
  for (std::size_t step = last / 4 + 1; step <= last; ++step) {
    if (floors[step] == floors[step - 1]) continue;
    if (!rises.empty()) longest_pause = std::max(longest_pause, step - rises.back());
    rises.push_back(step);
  }
  if (last - rises.back() > 2 * longest_pause) return std::nullopt;
  // From one rise to another, so that a lump more or less does not count.
  return share_of(floors[rises.back()] - floors[rises.front()], static_cast<Nanos>(rises.back() - rises.front()));
}

}  // namespace dispatchprobe::analysis

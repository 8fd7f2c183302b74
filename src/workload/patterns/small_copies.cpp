#include "workload/patterns/parts.hpp"

namespace dispatchprobe::workload {

// Each piece has a gap after it and the two sides run in opposite orders, so no two copies can simply be merged.
Plan build_small_copies(const Settings& settings) {
  const std::uint64_t count = settings.number("count");
  const std::uint64_t bytes = settings.number("bytes");
  require_step_count({count});
  ScatteredCopies scattered{.buffer_bytes = 2 * count * bytes};
  for (std::uint64_t piece = 0; piece < count; ++piece) {
    scattered.copies.push_back({part_of(0, 2 * piece, bytes), part_of(0, 2 * (count - 1 - piece), bytes)});
  }
  return plan_scattered_copies(settings, std::move(scattered));
}

}  // namespace dispatchprobe::workload

#include "workload/patterns/parts.hpp"

namespace dispatchprobe::workload {

// Boxes of 4 layers of 4 rows, each cut from a volume twice as wide and twice as tall.
Plan build_tiles_3d(const Settings& settings) {
  constexpr std::uint64_t side = 4;
  const std::uint64_t count = settings.number("count");
  require_step_count({count});
  const std::uint64_t row_bytes = (settings.number("bytes") + side * side - 1) / (side * side);
  const Tile tile{row_bytes, side, side, 2 * row_bytes, 2 * side, 2 * row_bytes, 2 * side};
  const std::uint64_t volume_bytes = side * tile.from_rows * tile.from_pitch;
  const std::uint64_t extent = ((side - 1) * tile.from_rows + side - 1) * tile.from_pitch + row_bytes;
  ScatteredCopies scattered{.buffer_bytes = count * volume_bytes};
  for (std::uint64_t box = 0; box < count; ++box) {
    scattered.copies.push_back({{0, box * volume_bytes, extent}, {0, (count - 1 - box) * volume_bytes, extent}, tile});
  }
  return plan_scattered_copies(settings, std::move(scattered));
}

}  // namespace dispatchprobe::workload

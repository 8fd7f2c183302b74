#include "model/plan.hpp"

namespace dispatchprobe {

std::vector<Copy> rows_of(const Copy& copy) {
  if (!copy.tile) return {copy};
  const Tile& tile = *copy.tile;
  std::vector<Copy> rows;
  rows.reserve(tile.layers * tile.rows);
  for (std::uint64_t layer = 0; layer < tile.layers; ++layer) {
    for (std::uint64_t row = 0; row < tile.rows; ++row) {
      const std::uint64_t from = copy.from.offset + (layer * tile.from_rows + row) * tile.from_pitch;
      const std::uint64_t to = copy.to.offset + (layer * tile.to_rows + row) * tile.to_pitch;
      rows.push_back({{copy.from.buffer, from, tile.row_bytes}, {copy.to.buffer, to, tile.row_bytes}});
    }
  }
  return rows;
}

CopyDirection direction_of(const Plan& plan, const Copy& copy) {
  const bool from_device = plan.buffers[copy.from.buffer].memory == Memory::device;
  const bool to_device = plan.buffers[copy.to.buffer].memory == Memory::device;
  if (from_device) return to_device ? CopyDirection::on_device : CopyDirection::to_host;
  return to_device ? CopyDirection::to_device : CopyDirection::on_host;
}

Index awaited_event(const Step& step) {
  if (const auto* wait = step.as<WaitEvent>()) return wait->event;
  if (const auto* sync = step.as<Sync>()) return sync->event;
  return no_index;
}

}  // namespace dispatchprobe

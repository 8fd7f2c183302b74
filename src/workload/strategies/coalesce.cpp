#include <algorithm>

#include "workload/strategies/shared.hpp"

namespace dispatchprobe::workload {
namespace {

bool lie_end_to_end(const std::vector<Copy>& rows, Slice Copy::* side) {
  return std::ranges::adjacent_find(rows, [&](const Copy& row, const Copy& next) {
           return (row.*side).buffer != (next.*side).buffer || (row.*side).end() != (next.*side).offset;
         }) == rows.end();
}

// Gives one slice that holds a side of all the rows. If they are scattered, that is a staging buffer, and `steps`
// gains the moves between it and them.
Slice packed_side(Plan& plan, Index stream, std::vector<Copy> rows, Slice Copy::* side, Steps& steps) {
  std::uint64_t bytes = 0;
  for (const Copy& row : rows) bytes += row.from.bytes;
  const Slice first = rows.front().*side;
  if (lie_end_to_end(rows, side)) return {first.buffer, first.offset, bytes};

  const bool on_device = plan.buffers[first.buffer].memory == Memory::device;
  const Index staging = add_buffer(plan, {"staging", on_device ? Memory::device : Memory::pinned, bytes});
  const bool packs = side == &Copy::from;
  std::uint64_t offset = 0;
  for (Copy& row : rows) {
    (packs ? row.to : row.from) = {staging, offset, row.from.bytes};
    offset += row.from.bytes;
  }
  if (!on_device && !packs) steps.push_back({stream, Sync{}});
  steps.push_back({on_device ? stream : no_index, CopyBatch{on_device ? Mover::kernel : Mover::host, std::move(rows)}});
  return whole_buffer(plan, staging);
}

Steps as_one_copy(Plan& plan, Index stream, const std::vector<Copy>& copies) {
  std::vector<Copy> rows;
  for (const Copy& copy : copies) std::ranges::copy(rows_of(copy), std::back_inserter(rows));
  Steps steps;
  Steps unpacking;
  const Slice from = packed_side(plan, stream, rows, &Copy::from, steps);
  const Slice to = packed_side(plan, stream, rows, &Copy::to, unpacking);
  steps.push_back({stream, Copy{from, to}});
  steps.insert(steps.end(), unpacking.begin(), unpacking.end());
  return steps;
}

}  // namespace

// Scattered pieces are packed on one side of the bus and unpacked on the other, and both are part of the time.
Rewrites rewrite_coalesce(const Plan& plan) {
  Plan rewritten = plan;
  const auto crosses_bus = [&](const Copy& copy) { return direction_of(rewritten, copy) != CopyDirection::on_device; };
  const bool changed = replace_small_copies(rewritten, crosses_bus, [&](Index stream, const std::vector<Copy>& copies) {
    return as_one_copy(rewritten, stream, copies);
  });
  return if_changed(changed, std::move(rewritten), "there is no run of small copies between host and device");
}

}  // namespace dispatchprobe::workload

#include "workload/patterns/parts.hpp"

#include <fmt/core.h>

#include "base/error.hpp"
#include "workload/limits.hpp"

namespace dispatchprobe::workload {

Plan plan_with_streams(const Settings& settings) {
  Plan plan;
  plan.streams.resize(settings.has("streams") ? settings.count("streams") : 1);
  return plan;
}

Kernel timed_kernel(const Settings& settings, std::vector<Slice> reads, std::vector<Slice> writes) {
  return {.grid = settings.count("grid"),
          .block = settings.count("block"),
          .shared_bytes = settings.count("shared-memory"),
          .reads = std::move(reads),
          .writes = std::move(writes),
          .duration = settings.time("kernel-time")};
}

Kernel chained_kernel(const Settings& settings, const Slice& state) { return timed_kernel(settings, {state}, {state}); }

void require_step_count(std::initializer_list<std::uint64_t> factors) {
  std::uint64_t steps = 1;
  for (const std::uint64_t factor : factors) steps *= factor;
  if (steps <= most_steps) return;
  throw BadInput(
      fmt::format("these options make {} steps a pass; the limit is {}. Lower --streams, --rounds or --count.",
                  format_count(steps), format_count(most_steps)));
}

Index add_parts(Plan& plan, std::string name, Memory memory, std::uint64_t parts, std::uint64_t part_bytes) {
  if (part_bytes > most_buffer_bytes / parts) {
    throw BadInput(fmt::format("these options make a buffer of more than the limit of {}. Lower --bytes.",
                               format_size(most_buffer_bytes)));
  }
  return add_buffer(plan, {std::move(name), memory, parts * part_bytes});
}

Memory host_memory(const Settings& settings, bool receives) {
  const auto memory = settings.choice<Memory>("memory");
  return receives && memory == Memory::write_combined ? Memory::pinned : memory;
}

Plan plan_scattered_copies(const Settings& settings, ScatteredCopies scattered) {
  Plan plan = plan_with_streams(settings);
  const bool up = settings.text("direction") == "h2d";
  const bool down = settings.text("direction") == "d2h";
  const Index source =
      add_parts(plan, "source", up ? host_memory(settings, false) : Memory::device, 1, scattered.buffer_bytes);
  const Index target =
      add_parts(plan, "target", down ? host_memory(settings, true) : Memory::device, 1, scattered.buffer_bytes);
  plan.buffers[target].result = down;

  const std::size_t count = scattered.copies.size();
  const std::size_t streams = plan.streams.size();
  Steps& steps = plan.threads[0];
  for (Index stream = 0; stream < streams; ++stream) {
    Steps copies;
    std::vector<Slice> kernels_side;
    for (std::size_t index = count * stream / streams; index < count * (stream + 1) / streams; ++index) {
      Copy& copy = scattered.copies[index];
      copy.from.buffer = source;
      copy.to.buffer = target;
      for (const Copy& row : rows_of(copy)) kernels_side.push_back(down ? row.from : row.to);
      copies.push_back({stream, copy});
    }
    if (copies.empty()) continue;
    if (down) steps.push_back({stream, timed_kernel(settings, {}, kernels_side)});
    steps.insert(steps.end(), copies.begin(), copies.end());
    if (!down) steps.push_back({stream, timed_kernel(settings, kernels_side, {})});
  }
  return plan;
}

}  // namespace dispatchprobe::workload

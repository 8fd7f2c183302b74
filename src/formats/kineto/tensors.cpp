#include "formats/kineto/tensors.hpp"

#include "formats/limits.hpp"

namespace dispatchprobe::formats {

void Tensors::add(const KinetoEvent& event, TraceBuilder& builder) {
  constexpr std::uint64_t cuda_device_type = 1;
  if (event.name != "[memory]" || event.device_type != cuda_device_type || !event.start || !event.byte_change ||
      event.device.value_or(limits::devices) >= limits::devices)
    return;
  const AllocationRecord change{.time = *event.start,
                                .bytes = *event.byte_change,
                                .address = event.address.value_or(0),
                                .process = event.process,
                                .device = static_cast<int>(*event.device),
                                .thread = static_cast<std::int64_t>(event.tid.value_or(0))};
  builder.add(change);
  if (!event.allocated_bytes) return;
  const auto [first, is_new] = held_before_.try_emplace({change.process, change.device});
  if (!is_new && first->second.time <= change.time) return;
  first->second = {
      .time = change.time,
      .bytes = static_cast<std::int64_t>(*event.allocated_bytes - static_cast<std::uint64_t>(change.bytes)),
      .process = change.process,
      .device = change.device};
}

void Tensors::finish(TraceBuilder& builder) const {
  for (auto [owner, held] : held_before_) {
    held.time = 1;  // the builder moves it up to the recording's start
    builder.add(held);
  }
}

}  // namespace dispatchprobe::formats

#include "formats/kineto/records.hpp"

#include <algorithm>
#include <limits>
#include <utility>

#include "formats/overheads.hpp"

namespace dispatchprobe::formats {
namespace {

// Kineto writes "none" as -1, of either 32 or 64 bits.
KinetoEvent::Id present(KinetoEvent::Id id) {
  const bool none = id == std::numeric_limits<std::uint32_t>::max() || id == std::numeric_limits<std::uint64_t>::max();
  return none ? std::nullopt : id;
}

std::optional<std::uint32_t> narrow(KinetoEvent::Id id) {
  return id && std::in_range<std::int32_t>(*id) ? std::optional(static_cast<std::uint32_t>(*id)) : std::nullopt;
}

StreamKey stream_on_device(const KinetoEvent& event, std::uint64_t stream) {
  return {event.process, static_cast<int>(narrow(event.device ? event.device : event.pid).value_or(0)), stream};
}

MemoryKind memory_named(std::string_view name) {
  if (name.starts_with("Pageable")) return MemoryKind::pageable;
  if (name.starts_with("Pinned")) return MemoryKind::pinned;
  if (name.starts_with("Managed")) return MemoryKind::managed;
  return name.starts_with("Device") || name.starts_with("Array") ? MemoryKind::device : MemoryKind::unknown;
}

// Copies are described only by their name: "Memcpy HtoD (Pageable -> Device)". A is an array, P a peer.
void describe_copy(std::string_view name, Operation& copy) {
  const auto after = [&](std::string_view mark) {
    const std::size_t at = name.find(mark);
    return at == std::string_view::npos ? std::string_view() : name.substr(at + mark.size());
  };
  copy.source = memory_named(after("("));
  copy.destination = memory_named(after("-> "));
  const std::string_view route = after("Memcpy ");
  if (route.size() < 4 || route.substr(1, 2) != "to") return;
  if (route[0] == 'P') {
    copy.direction = CopyDirection::peer;
  } else if (route[0] == 'H') {
    copy.direction = route[3] == 'H' ? CopyDirection::on_host : CopyDirection::to_device;
  } else {
    copy.direction = route[3] == 'H' ? CopyDirection::to_host : CopyDirection::on_device;
  }
}

// 0, for unknown, once there are too many.
std::uint8_t group_numbered(std::string_view ranks, std::vector<std::string>& groups) {
  const auto place = static_cast<std::size_t>(std::ranges::find(groups, ranks) - groups.begin());
  if (!std::in_range<std::uint8_t>(place)) return 0;
  if (place == groups.size()) groups.emplace_back(ranks);
  return static_cast<std::uint8_t>(place);
}

void add_gpu_work(const KinetoEvent& event, Nanos end, TraceBuilder& builder) {
  OperationRecord record{.stream = stream_on_device(event, event.stream.value_or(event.tid.value_or(0))),
                         .correlation = event.correlation.value_or(0)};
  Operation& operation = record.operation;
  operation.start = *event.start;
  operation.end = end;
  operation.channel = narrow(event.channel).value_or(no_index);
  operation.in_graph = event.graph.value_or(0) != 0;
  if (event.category == Category::kernel) {
    operation.name = builder.intern(event.name);
    operation.group = group_numbered(event.group, builder.trace().groups);
    if (event.grid && event.block) {
      record.shape = KernelShape{.grid = *event.grid,
                                 .block = *event.block,
                                 .registers = narrow(event.registers),
                                 .dynamic_shared_bytes = narrow(event.shared_bytes).value_or(0)};
    }
  } else {
    operation.kind = event.category == Category::copy ? OperationKind::copy : OperationKind::memset;
    if (event.bytes && std::in_range<std::int64_t>(*event.bytes)) operation.bytes = *event.bytes;
    if (event.category == Category::copy) describe_copy(event.name, operation);
  }
  builder.add(record);
}

void add_sync_details(const KinetoEvent& event, TraceBuilder& builder) {
  CallDetailRecord wait{.process = event.process,
                        .correlation = event.correlation.value_or(0),
                        .record_correlation = present(event.awaited_record)};
  if (present(event.stream)) wait.stream = stream_on_device(event, *event.stream);
  builder.add(wait);
  // Only a wait tells in which stream the event was recorded.
  if (wait.record_correlation && present(event.awaited_stream)) {
    builder.add(CallDetailRecord{.process = event.process,
                                 .correlation = *wait.record_correlation,
                                 .stream = stream_on_device(event, *event.awaited_stream)});
  }
}

RangeKind range_kind_of(const KinetoEvent& event) {
  if (event.name.starts_with("ProfilerStep#")) return RangeKind::profiler_step;
  return event.category == Category::annotation ? RangeKind::annotation : RangeKind::framework_operator;
}

}  // namespace

std::optional<Nanos> end_of(const KinetoEvent& event) {
  if (!event.start || !event.duration || *event.duration < 0) return std::nullopt;
  if (*event.start > std::numeric_limits<Nanos>::max() - *event.duration) return std::nullopt;
  return *event.start + *event.duration;
}

void add_records(const KinetoEvent& event, TraceBuilder& builder) {
  const std::optional<Nanos> end = end_of(event);
  if (!end) {
    ++builder.trace().skipped_records;
    return;
  }
  const ThreadKey thread{event.process, static_cast<std::int64_t>(event.tid.value_or(0))};
  switch (event.category) {
    case Category::kernel:
    case Category::copy:
    case Category::memset: add_gpu_work(event, *end, builder); break;
    case Category::call:
      builder.add(CallRecord{*event.start, *end, thread, builder.intern(event.name), event.correlation.value_or(0)});
      break;
    case Category::sync: add_sync_details(event, builder); break;
    case Category::framework_operator:
    case Category::annotation:
      builder.add(RangeRecord{*event.start, *end, thread, builder.intern(event.name), range_kind_of(event)});
      break;
    case Category::overhead: builder.add(OverheadRecord{*event.start, *end, {}, overhead_named(event.name)}); break;
    default: break;
  }
}

}  // namespace dispatchprobe::formats

#include <fmt/core.h>

#include <array>
#include <limits>

#include "formats/nsight/export_reader.hpp"

namespace dispatchprobe::formats {
namespace {

std::uint32_t size_in(const Rows::Column& column) {
  const std::int64_t value = column();
  return std::in_range<std::uint32_t>(value) ? static_cast<std::uint32_t>(value) : 0;
}

// CUPTI writes "none" as the largest 32-bit id.
std::optional<std::uint64_t> id_in(const Rows::Column& column) {
  const std::int64_t id = column.value().value_or(-1);
  return id < 0 || id == std::numeric_limits<std::uint32_t>::max() ? std::nullopt : std::optional<std::uint64_t>(id);
}

// The columns that place a row in a stream and tie it to a call.
struct PlaceColumns {
  explicit PlaceColumns(Rows& rows)
      : global_pid(rows.column("globalPid")),
        device(rows.column("deviceId")),
        stream(rows.column("streamId")),
        correlation(rows.column("correlationId")) {}

  StreamKey stream_key(const ExportReader& reader) const {
    const std::int64_t process = process_of(global_pid());
    return {process, reader.gpu(process, device()), static_cast<std::uint64_t>(stream())};
  }

  Rows::Column global_pid, device, stream, correlation;
};

struct OperationColumns {
  explicit OperationColumns(Rows& rows)
      : place(rows), start(rows.column("start")), end(rows.column("end")), graph_node(rows.column("graphNodeId")) {}

  OperationRecord record(OperationKind kind, const ExportReader& reader) const {
    return {.operation = {.start = start.value().value_or(no_time),
                          .end = end(),
                          .kind = kind,
                          .in_graph = graph_node() != 0},
            .stream = place.stream_key(reader),
            .correlation = static_cast<std::uint64_t>(place.correlation())};
  }

  PlaceColumns place;
  Rows::Column start, end, graph_node;
};

struct DimensionColumns {
  DimensionColumns(Rows& rows, const std::string& stem)
      : x(rows.column(stem + "X")), y(rows.column(stem + "Y")), z(rows.column(stem + "Z")) {}

  std::array<std::uint32_t, 3> operator()() const { return {size_in(x), size_in(y), size_in(z)}; }

  Rows::Column x, y, z;
};

// By process and context.
std::map<std::pair<std::int64_t, std::int64_t>, int> read_green_context_sms(ExportReader& reader) {
  std::map<std::pair<std::int64_t, std::int64_t>, int> sms;
  Rows rows = reader.rows("TARGET_INFO_CUDA_CONTEXT_INFO");
  const auto process = rows.column("processId");
  const auto context = rows.column("contextId");
  const auto is_green = rows.column("isGreenContext");
  const auto count = rows.column("numMultiprocessors");
  while (rows.next()) {
    if (is_green() != 0) sms[{process(), context()}] = static_cast<int>(size_in(count));
  }
  return sms;
}

void read_kernels(ExportReader& reader) {
  const auto green_context_sms = read_green_context_sms(reader);
  Rows rows = reader.rows("CUPTI_ACTIVITY_KIND_KERNEL");
  const OperationColumns common(rows);
  const auto name = rows.column("demangledName", "shortName");
  const DimensionColumns grid(rows, "grid");
  const DimensionColumns block(rows, "block");
  const DimensionColumns cluster(rows, "cluster");
  const auto registers = rows.column("registersPerThread");
  const auto static_shared = rows.column("staticSharedMemory");
  const auto dynamic_shared = rows.column("dynamicSharedMemory");
  const auto active_clusters = rows.column("maxActiveClusters");
  const auto carve_out = rows.column("sharedMemoryRequestedPercentage");
  const auto green_context = rows.column("greenContextId");
  while (rows.next()) {
    OperationRecord record = common.record(OperationKind::kernel, reader);
    record.operation.name = reader.name(name());
    const auto [cluster_x, cluster_y, cluster_z] = cluster();
    KernelShape shape{.grid = grid(),
                      .block = block(),
                      .static_shared_bytes = size_in(static_shared),
                      .dynamic_shared_bytes = size_in(dynamic_shared),
                      .cluster_blocks = cluster_x * cluster_y * cluster_z,
                      .max_active_clusters = size_in(active_clusters)};
    if (const std::uint32_t count = size_in(registers); count > 0) shape.registers = count;
    if (id_in(carve_out).value_or(101) <= 100) shape.carve_out_percent = size_in(carve_out);
    if (const auto green = green_context_sms.find({record.stream.process, green_context()});
        green != green_context_sms.end())
      shape.sm_limit = green->second;
    const auto is_known = [](const auto& sizes) { return sizes[0] > 0 && sizes[1] > 0 && sizes[2] > 0; };
    if (is_known(shape.grid) && is_known(shape.block)) record.shape = shape;
    reader.builder().add(record);
  }
}

// The value at the place that a column gives, or the first of its enumeration.
template <typename Enum, std::size_t count>
Enum numbered(const Rows::Column& column, const std::array<Enum, count>& values) {
  const std::uint64_t place = id_in(column).value_or(count);
  return place < count ? values[place] : Enum{};
}

// ENUM_CUDA_MEM_KIND: arrays and static variables count as the memory that they are in.
constexpr std::array memory_kinds{MemoryKind::pageable, MemoryKind::pinned, MemoryKind::device, MemoryKind::device,
                                  MemoryKind::managed,  MemoryKind::device, MemoryKind::managed};

// ENUM_CUDA_MEMCPY_OPER.
constexpr std::array copy_directions{CopyDirection::unknown,   CopyDirection::to_device, CopyDirection::to_host,
                                     CopyDirection::to_device, CopyDirection::to_host,   CopyDirection::on_device,
                                     CopyDirection::on_device, CopyDirection::on_device, CopyDirection::on_device,
                                     CopyDirection::on_host,   CopyDirection::peer,      CopyDirection::to_device,
                                     CopyDirection::to_host,   CopyDirection::peer};
constexpr std::int64_t first_migration_kind = 11;

std::uint64_t bytes_in(const Rows::Column& column) {
  const std::int64_t bytes = column.value().value_or(-1);
  return bytes < 0 ? no_bytes : static_cast<std::uint64_t>(bytes);
}

void read_copies(ExportReader& reader) {
  Rows rows = reader.rows("CUPTI_ACTIVITY_KIND_MEMCPY");
  const OperationColumns common(rows);
  const auto bytes = rows.column("bytes");
  const auto kind = rows.column("copyKind");
  const auto source = rows.column("srcKind");
  const auto destination = rows.column("dstKind");
  const auto count = rows.column("copyCount");
  while (rows.next()) {
    OperationRecord record = common.record(OperationKind::copy, reader);
    Operation& copy = record.operation;
    copy.bytes = bytes_in(bytes);
    copy.direction = numbered(kind, copy_directions);
    copy.source = numbered(source, memory_kinds);
    copy.destination = numbered(destination, memory_kinds);
    copy.copy_count = std::max(size_in(count), 1U);
    copy.migration = copy.direction != CopyDirection::unknown && kind() >= first_migration_kind;
    if (copy.migration) copy.source = copy.destination = MemoryKind::managed;
    reader.builder().add(record);
  }
}

void read_memsets(ExportReader& reader) {
  Rows rows = reader.rows("CUPTI_ACTIVITY_KIND_MEMSET");
  const OperationColumns common(rows);
  const auto bytes = rows.column("bytes");
  const auto memory = rows.column("memKind");
  while (rows.next()) {
    OperationRecord record = common.record(OperationKind::memset, reader);
    record.operation.bytes = bytes_in(bytes);
    record.operation.destination = numbered(memory, memory_kinds);
    reader.builder().add(record);
  }
}

// With --cuda-memory-usage=true.
void read_allocations(ExportReader& reader) {
  Rows rows = reader.rows("CUDA_GPU_MEMORY_USAGE_EVENTS");
  const PlaceColumns place(rows);
  const auto time = rows.column("start");
  const auto address = rows.column("address");
  const auto bytes = rows.column("bytes");
  const auto memory = rows.column("memKind");
  const auto releases = rows.column("memoryOperationType");
  while (rows.next()) {
    const std::optional<MemorySpace> space = space_of(numbered(memory, memory_kinds));
    if (!space || bytes() < 0) continue;
    const StreamKey owner = place.stream_key(reader);
    reader.builder().add(AllocationRecord{.time = time(),
                                          .bytes = releases() != 0 ? -bytes() : bytes(),
                                          .address = static_cast<std::uint64_t>(address()),
                                          .correlation = static_cast<std::uint64_t>(place.correlation()),
                                          .process = owner.process,
                                          .device = owner.device,
                                          .space = *space});
  }
}

void read_whole_graphs(ExportReader& reader) {
  Rows rows = reader.rows("CUPTI_ACTIVITY_KIND_GRAPH_TRACE");
  const OperationColumns common(rows);
  const auto graph = rows.column("graphId");
  bool any = false;
  while (rows.next()) {
    OperationRecord record = common.record(OperationKind::kernel, reader);
    record.operation.name = reader.builder().intern(fmt::format("CUDA graph {}", graph()));
    record.operation.in_graph = record.operation.whole_graph = any = true;
    reader.builder().add(record);
  }
  if (!any) return;
  reader.builder().trace().warnings.emplace_back(
      "Graphs were traced as wholes, so their kernels and the gaps between them are unseen. To see them, record "
      "with nsys profile --cuda-graph-trace=node.");
}

// The call says what kind of record or wait a row is. Exports disagree on how syncType is numbered.
void read_stream_and_event_arguments(Rows rows, ExportReader& reader) {
  const PlaceColumns place(rows);
  const auto event = rows.column("eventId");
  const auto event_sync = rows.column("eventSyncId");
  while (rows.next()) {
    const StreamKey stream = place.stream_key(reader);
    CallDetailRecord detail{.process = stream.process,
                            .correlation = static_cast<std::uint64_t>(place.correlation()),
                            .event = id_in(event)};
    if (id_in(place.stream)) detail.stream = stream;
    if (event_sync() != 0) detail.event_sync = id_in(event_sync);
    reader.builder().add(detail);
  }
}

void read_stream_roles(ExportReader& reader) {
  std::map<std::pair<std::int64_t, std::int64_t>, int> gpus_by_context;
  for (const char* table : {"TARGET_INFO_CUDA_CONTEXT_INFO", "TARGET_INFO_CUDA_NULL_STREAM"}) {
    Rows rows = reader.rows(table);
    const auto process = rows.column("processId");
    const auto context = rows.column("contextId");
    const auto device = rows.column("deviceId");
    const auto null_stream = rows.column("nullStreamId", "streamId");
    while (rows.next()) {
      const int gpu = gpus_by_context[{process(), context()}] = reader.gpu(process(), device());
      const StreamKey stream{process(), gpu, static_cast<std::uint64_t>(null_stream())};
      reader.builder().add(StreamRecord{stream, StreamRole::legacy_default});
    }
  }

  // ENUM_CUPTI_STREAM_TYPE.
  constexpr std::array roles{StreamRole::unknown, StreamRole::blocking, StreamRole::non_blocking,
                             StreamRole::legacy_default};
  Rows rows = reader.rows("TARGET_INFO_CUDA_STREAM");
  const auto process = rows.column("processId");
  const auto context = rows.column("contextId");
  const auto id = rows.column("streamId");
  const auto flag = rows.column("flag");
  const auto priority = rows.column("priority");  // a negative one is stored as 32 unsigned bits
  while (rows.next()) {
    const StreamKey stream{process(), gpus_by_context[{process(), context()}], static_cast<std::uint64_t>(id())};
    reader.builder().add(StreamRecord{stream, numbered(flag, roles), static_cast<std::int32_t>(priority())});
  }
}

}  // namespace

void read_gpu_activity(ExportReader& reader) {
  read_stream_roles(reader);
  read_kernels(reader);
  read_copies(reader);
  read_memsets(reader);
  read_whole_graphs(reader);
  read_allocations(reader);
  read_stream_and_event_arguments(reader.rows("CUPTI_ACTIVITY_KIND_CUDA_EVENT"), reader);
  read_stream_and_event_arguments(reader.rows("CUPTI_ACTIVITY_KIND_SYNCHRONIZATION"), reader);
}

}  // namespace dispatchprobe::formats

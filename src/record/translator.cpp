#include "record/translator.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.hpp"
#include "formats/builder/call_names.hpp"
#include "platform/demangle.hpp"
#include "platform/system.hpp"

namespace dispatchprobe::record {
namespace {

constexpr std::uint32_t not_applicable = 0xFFFFFFFF;
constexpr std::size_t most_remembered_kernels = 8192;
constexpr std::size_t most_unplaced_records = 65536;
constexpr std::size_t most_watched_threads = 64;

template <typename Record>
const Record& as(const CUpti_Activity& record) {
  return reinterpret_cast<const Record&>(record);
}

CopyDirection direction_of(std::uint8_t kind) {
  switch (kind) {
    case CUPTI_ACTIVITY_MEMCPY_KIND_HTOD:
    case CUPTI_ACTIVITY_MEMCPY_KIND_HTOA: return CopyDirection::to_device;
    case CUPTI_ACTIVITY_MEMCPY_KIND_DTOH:
    case CUPTI_ACTIVITY_MEMCPY_KIND_ATOH: return CopyDirection::to_host;
    case CUPTI_ACTIVITY_MEMCPY_KIND_ATOA:
    case CUPTI_ACTIVITY_MEMCPY_KIND_ATOD:
    case CUPTI_ACTIVITY_MEMCPY_KIND_DTOA:
    case CUPTI_ACTIVITY_MEMCPY_KIND_DTOD: return CopyDirection::on_device;
    case CUPTI_ACTIVITY_MEMCPY_KIND_HTOH: return CopyDirection::on_host;
    case CUPTI_ACTIVITY_MEMCPY_KIND_PTOP: return CopyDirection::peer;
    default: return CopyDirection::unknown;
  }
}

MemoryKind memory_of(unsigned kind) {
  switch (kind) {
    case CUPTI_ACTIVITY_MEMORY_KIND_PAGEABLE: return MemoryKind::pageable;
    case CUPTI_ACTIVITY_MEMORY_KIND_PINNED: return MemoryKind::pinned;
    case CUPTI_ACTIVITY_MEMORY_KIND_DEVICE:
    case CUPTI_ACTIVITY_MEMORY_KIND_ARRAY:
    case CUPTI_ACTIVITY_MEMORY_KIND_DEVICE_STATIC: return MemoryKind::device;
    case CUPTI_ACTIVITY_MEMORY_KIND_MANAGED:
    case CUPTI_ACTIVITY_MEMORY_KIND_MANAGED_STATIC: return MemoryKind::managed;
    default: return MemoryKind::unknown;
  }
}

StreamRole role_of(CUpti_ActivityStreamFlag flag) {
  switch (flag & CUPTI_ACTIVITY_STREAM_CREATE_MASK) {
    case CUPTI_ACTIVITY_STREAM_CREATE_FLAG_DEFAULT: return StreamRole::blocking;
    case CUPTI_ACTIVITY_STREAM_CREATE_FLAG_NON_BLOCKING: return StreamRole::non_blocking;
    case CUPTI_ACTIVITY_STREAM_CREATE_FLAG_NULL: return StreamRole::legacy_default;
    default: return StreamRole::unknown;
  }
}

OverheadKind overhead_of(CUpti_ActivityOverheadKind kind) {
  switch (kind) {
    case CUPTI_ACTIVITY_OVERHEAD_DRIVER_COMPILER:
    case CUPTI_ACTIVITY_OVERHEAD_RUNTIME_TRIGGERED_MODULE_LOADING:
    case CUPTI_ACTIVITY_OVERHEAD_LAZY_FUNCTION_LOADING: return OverheadKind::loading;
    case CUPTI_ACTIVITY_OVERHEAD_COMMAND_BUFFER_FULL: return OverheadKind::command_buffer_full;
    default: return OverheadKind::tracer;
  }
}

// The errors after which a context is unusable. The runtime and the driver number them alike.
bool is_gpu_fault(std::uint32_t result) {
  return result == CUDA_ERROR_ECC_UNCORRECTABLE || result == CUDA_ERROR_ILLEGAL_ADDRESS ||
         result == CUDA_ERROR_LAUNCH_TIMEOUT || result == CUDA_ERROR_ASSERT ||
         (result >= CUDA_ERROR_HARDWARE_STACK_ERROR && result <= CUDA_ERROR_LAUNCH_FAILED);
}

KernelShape shape_of(const CUpti_ActivityKernel9& kernel, std::uint32_t cupti_version) {
  const auto count = [](std::int32_t value) { return static_cast<std::uint32_t>(value); };
  KernelShape shape{.grid = {count(kernel.gridX), count(kernel.gridY), count(kernel.gridZ)},
                    .block = {count(kernel.blockX), count(kernel.blockY), count(kernel.blockZ)},
                    .registers = count(kernel.registersPerThread),
                    .static_shared_bytes = count(kernel.staticSharedMemory),
                    .dynamic_shared_bytes = count(kernel.dynamicSharedMemory),
                    .cluster_blocks = kernel.clusterX * kernel.clusterY * kernel.clusterZ};
  if (kernel.isSharedMemoryCarveoutRequested != 0)
    shape.carve_out_percent = count(kernel.sharedMemoryCarveoutRequested);
  if (shape.cluster_blocks > 0 && cupti_version >= cupti_12_4) shape.max_active_clusters = kernel.maxActiveClusters;
  return shape;
}

}  // namespace

Translator::Translator(const Cupti& cupti, store::Writer& writer)
    : cupti_(cupti), writer_(writer), process_(platform::process_id()) {}

void Translator::translate(const CUpti_Activity& record, std::uint64_t pending_id) {
  if (const auto operation = operation_in(record, record.kind)) return add_operation(*operation, pending_id);
  switch (record.kind) {
    case CUPTI_ACTIVITY_KIND_RUNTIME: return add_call(as<CUpti_ActivityAPI>(record), CUPTI_CB_DOMAIN_RUNTIME_API);
    case CUPTI_ACTIVITY_KIND_DRIVER: return add_call(as<CUpti_ActivityAPI>(record), CUPTI_CB_DOMAIN_DRIVER_API);
    case CUPTI_ACTIVITY_KIND_SYNCHRONIZATION: return add_synchronization(as<CUpti_ActivitySynchronization2>(record));
    case CUPTI_ACTIVITY_KIND_CUDA_EVENT: return add_event(as<CUpti_ActivityCudaEvent2>(record));
    case CUPTI_ACTIVITY_KIND_STREAM: return add_stream(as<CUpti_ActivityStream>(record));
    case CUPTI_ACTIVITY_KIND_CONTEXT: return add_context(as<CUpti_ActivityContext3>(record));
    case CUPTI_ACTIVITY_KIND_DEVICE: return add_device(as<CUpti_ActivityDevice5>(record));
    case CUPTI_ACTIVITY_KIND_OVERHEAD: return add_overhead(as<CUpti_ActivityOverhead3>(record));
    case CUPTI_ACTIVITY_KIND_MEMORY2: return add_allocation(as<CUpti_ActivityMemory4>(record));
    case CUPTI_ACTIVITY_KIND_UNIFIED_MEMORY_COUNTER: return add_paging(as<CUpti_ActivityUnifiedMemoryCounter2>(record));
    default: return;
  }
}

std::optional<OperationRecord> Translator::operation_in(const CUpti_Activity& record, CUpti_ActivityKind kind) {
  switch (kind) {
    case CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL: return kernel_of(as<CUpti_ActivityKernel9>(record));
    case CUPTI_ACTIVITY_KIND_MEMCPY: return batch_of(as<CUpti_ActivityMemcpy6>(record));
    case CUPTI_ACTIVITY_KIND_MEMCPY2: return copy_of(as<CUpti_ActivityMemcpyPtoP4>(record));
    case CUPTI_ACTIVITY_KIND_MEMSET: return memset_of(as<CUpti_ActivityMemset4>(record));
    case CUPTI_ACTIVITY_KIND_GRAPH_TRACE: return graph_of(as<CUpti_ActivityGraphTrace2>(record));
    default: return std::nullopt;
  }
}

std::uint64_t Translator::note_unfinished(const CUpti_Activity& record, CUpti_ActivityKind kind) {
  const auto operation = operation_in(record, kind);
  return operation ? *awaited_.insert(add_pending(*operation)).first : 0;
}

std::uint64_t Translator::add_pending(OperationRecord record) {
  record.operation.start = record.operation.end = 0;
  writer_.add(PendingRecord{++last_pending_id_, record});
  return last_pending_id_;
}

// A forced flush returns unfinished work with no times, and never again.
void Translator::add_operation(const OperationRecord& record, std::uint64_t pending_id) {
  const bool is_timed = record.operation.start != 0 && record.operation.end != 0;
  if (is_timed) writer_.add(record);
  if (is_timed) sightings_.busy_time += record.operation.end - record.operation.start;
  if (is_timed && pending_id != 0) writer_.settle(pending_id);
  if (!is_timed && pending_id == 0) add_pending(record);
  awaited_.erase(pending_id);
}

void Translator::end_capture(Nanos time) {
  capture_end_ = time;
  writer_.add(ProgressRecord{.time = time, .process = process_, .ends_capture = true});
}

void Translator::expect_kernels_from(Nanos time) {
  kernels_expected_from_ = time;
  sightings_.run_launches = 0;
  sightings_.has_kernels = false;
}

template <typename Activity>
OperationRecord Translator::operation_of(const Activity& activity, OperationKind kind) {
  learn_device(activity.contextId, activity.deviceId);
  ++sightings_.operations;
  OperationRecord record{.operation = {.start = static_cast<Nanos>(activity.start),
                                       .end = static_cast<Nanos>(activity.end),
                                       .kind = kind,
                                       .in_graph = activity.graphId != 0},
                         .stream = {process_, static_cast<int>(activity.deviceId), activity.streamId},
                         .correlation = activity.correlationId};
  if (KnownStream& stream = streams_[record.stream]; !stream.context) {
    stream.context = std::uint32_t{activity.contextId};
    if (green_context_sms_.contains(*stream.context)) describe_stream(record.stream);
  }
  if constexpr (requires { activity.channelID; }) {
    if (activity.channelType != CUPTI_CHANNEL_TYPE_INVALID) record.operation.channel = activity.channelID;
  }
  return record;
}

template <typename Copy>
OperationRecord Translator::copy_of(const Copy& copy) {
  OperationRecord record = operation_of(copy, OperationKind::copy);
  record.operation.bytes = copy.bytes;
  record.operation.direction = direction_of(copy.copyKind);
  record.operation.source = memory_of(copy.srcKind);
  record.operation.destination = memory_of(copy.dstKind);
  return record;
}

OperationRecord Translator::kernel_of(const CUpti_ActivityKernel9& kernel) {
  OperationRecord record = operation_of(kernel, OperationKind::kernel);
  sightings_.has_kernels = true;
  record.operation.name = kernel_name(kernel.name);
  record.shape = shape_of(kernel, cupti_.version);
  if (kernel.name != nullptr) record.shape->local_bytes = local_memory_.bytes_of(kernel.name, *record.shape->registers);
  // Graph nodes carry these times over from earlier launches.
  if (kernel.graphId == 0 && kernel.queued > 0 && kernel.queued <= kernel.submitted &&
      kernel.submitted <= kernel.start) {
    record.operation.queued = static_cast<Nanos>(kernel.queued);
    record.operation.submitted = static_cast<Nanos>(kernel.submitted);
  }
  return record;
}

OperationRecord Translator::batch_of(const CUpti_ActivityMemcpy6& copy) {
  OperationRecord translated = copy_of(copy);
  if (cupti_.version >= cupti_12_8 && copy.copyCount > 1) {
    translated.operation.copy_count = static_cast<std::uint32_t>(copy.copyCount);
  }
  return translated;
}

OperationRecord Translator::memset_of(const CUpti_ActivityMemset4& fill) {
  OperationRecord record = operation_of(fill, OperationKind::memset);
  record.operation.bytes = fill.bytes;
  record.operation.destination = memory_of(fill.memoryKind);
  return record;
}

// A graph that is traced whole stands as one kernel of no known shape.
OperationRecord Translator::graph_of(const CUpti_ActivityGraphTrace2& graph) {
  OperationRecord record = operation_of(graph, OperationKind::kernel);
  record.operation.name = writer_.intern(fmt::format("graph {}", graph.graphId));
  record.operation.in_graph = true;
  record.operation.whole_graph = true;
  return record;
}

void Translator::count_stream_capture(bool begins) {
  if (!begins && open_stream_captures_ == 0) sightings_.run_launches = 0;  // the recording began inside it
  open_stream_captures_ = std::max(0, open_stream_captures_ + (begins ? 1 : -1));
}

void Translator::add_call(const CUpti_ActivityAPI& call, CUpti_CallbackDomain domain) {
  const std::int64_t thread = call.threadId;
  if (thread == ignored_thread_) {
    sightings_.last_ignored_call = std::max(sightings_.last_ignored_call, static_cast<Nanos>(call.end));
    return;
  }
  const bool is_under_way = call.end == 0;
  if (is_under_way || (capture_end_ && static_cast<Nanos>(call.start) > *capture_end_)) return;
  const auto [entry, is_new] = calls_.try_emplace(static_cast<std::uint64_t>(domain) << 32 | call.cbid);
  KnownCall& known = entry->second;
  if (is_new) {
    const char* name = nullptr;
    cupti_.callback_name(domain, call.cbid, &name);
    const std::string text = name != nullptr ? name : fmt::format("call {}", std::uint32_t{call.cbid});
    known = {writer_.intern(text), call_kind(plain_call_name(text)), text.find("BeginCapture") != std::string::npos};
  }
  const CallKind kind = known.kind;
  sightings_.loads += kind == CallKind::load_module ? 1 : 0;
  sightings_.graph_calls += kind == CallKind::graph_launch || kind == CallKind::graph_capture ? 1 : 0;
  if (kind == CallKind::graph_capture) count_stream_capture(known.begins_capture);
  if (is_gpu_fault(call.returnValue) && sightings_.gpu_fault.empty()) {
    const char* name = "a call";
    cupti_.callback_name(domain, call.cbid, &name);
    sightings_.gpu_fault = fmt::format("CUDA error {} in {}", std::uint32_t{call.returnValue}, plain_call_name(name));
  }
  if (kind == CallKind::launch && call.returnValue == 0) {
    ++sightings_.launches;
    if (open_stream_captures_ == 0 && static_cast<Nanos>(call.start) >= kernels_expected_from_)
      ++sightings_.run_launches;
    if (domain == CUPTI_CB_DOMAIN_DRIVER_API) ++sightings_.driver_launches;
  }
  if (kind >= CallKind::launch && kind <= CallKind::graph_launch &&
      sightings_.submitting_threads.size() < most_watched_threads) {
    sightings_.submitting_threads.insert(thread);
  }
  writer_.add(CallRecord{.start = static_cast<Nanos>(call.start),
                         .end = static_cast<Nanos>(call.end),
                         .thread = {process_, thread},
                         .name = known.name,
                         .correlation = call.correlationId,
                         .failed = call.returnValue != 0});
}

void Translator::add_synchronization(const CUpti_ActivitySynchronization2& sync) {
  if (sync.type == CUPTI_ACTIVITY_SYNCHRONIZATION_TYPE_CONTEXT_SYNCHRONIZE) return;
  CallDetailRecord detail{.process = process_, .correlation = sync.correlationId};
  if (sync.type != CUPTI_ACTIVITY_SYNCHRONIZATION_TYPE_STREAM_SYNCHRONIZE && sync.cudaEventId != not_applicable) {
    detail.event = std::uint64_t{sync.cudaEventId};
    if (cupti_.version >= cupti_12_8 && static_cast<std::uint32_t>(sync.cudaEventSyncId) != not_applicable) {
      detail.event_sync = std::uint64_t{sync.cudaEventSyncId};
    }
  }
  const bool has_stream = sync.type != CUPTI_ACTIVITY_SYNCHRONIZATION_TYPE_EVENT_SYNCHRONIZE;
  add_detail(detail, sync.contextId, has_stream ? sync.streamId : not_applicable);
}

void Translator::add_event(const CUpti_ActivityCudaEvent2& event) {
  CallDetailRecord detail{
      .process = process_, .correlation = event.correlationId, .event = std::uint64_t{event.eventId}};
  if (cupti_.version >= cupti_12_8) detail.event_sync = std::uint64_t{event.cudaEventSyncId};
  add_detail(detail, event.contextId, event.streamId);
}

void Translator::add_detail(CallDetailRecord detail, std::uint32_t context, std::uint32_t stream) {
  if (stream == not_applicable) return writer_.add(detail);
  once_device_is_known(context, [this, detail, stream](int device) mutable {
    detail.stream = StreamKey{process_, device, stream};
    writer_.add(detail);
  });
}

void Translator::add_stream(const CUpti_ActivityStream& stream) {
  once_device_is_known(stream.contextId, [this, stream](int device) {
    const std::uint32_t id = stream.streamId;
    if (legacy_streams_.contains(id)) return;
    KnownStream& known = streams_[{process_, device, id}];
    known.role = role_of(stream.flag);
    known.priority = static_cast<int>(stream.priority);
    describe_stream({process_, device, id});
  });
}

void Translator::add_context(const CUpti_ActivityContext3& context) {
  const std::uint32_t legacy = context.nullStreamId;
  legacy_streams_.insert(legacy);
  learn_device(context.contextId, context.deviceId);
  const StreamKey key{process_, static_cast<int>(context.deviceId), legacy};
  streams_[key].role = StreamRole::legacy_default;
  describe_stream(key);
  if (cupti_.version < cupti_12_4 || context.isGreenContext == 0) return;
  green_context_sms_[context.contextId] = context.numMultiprocessors;
  for (const auto& [stream_key, stream] : streams_) {
    if (stream.context == std::uint32_t{context.contextId}) describe_stream(stream_key);
  }
}

void Translator::describe_stream(const StreamKey& key) {
  const KnownStream& stream = streams_[key];
  const auto green = stream.context ? green_context_sms_.find(*stream.context) : green_context_sms_.end();
  writer_.add(StreamRecord{key, stream.role, stream.priority, green == green_context_sms_.end() ? 0 : green->second});
}

void Translator::add_device(const CUpti_ActivityDevice5& device) {
  if (device.isCudaVisible == 0) return;
  const auto number = [](std::uint32_t value) { return static_cast<int>(value); };
  sightings_.gpu_uuids[number(device.id)] = "GPU-" + uuid_text(device.uuid.bytes);
  writer_.add(Gpu{.id = number(device.id),
                  .name = device.name != nullptr ? device.name : "",
                  .compute_major = number(device.computeCapabilityMajor),
                  .compute_minor = number(device.computeCapabilityMinor),
                  .sm_count = number(device.numMultiprocessors),
                  .warp_size = number(device.numThreadsPerWarp),
                  .max_threads_per_block = number(device.maxThreadsPerBlock),
                  .max_threads_per_sm = number(device.maxWarpsPerMultiprocessor * device.numThreadsPerWarp),
                  .max_blocks_per_sm = number(device.maxBlocksPerMultiprocessor),
                  .registers_per_block = number(device.maxRegistersPerBlock),
                  .registers_per_sm = number(device.maxRegistersPerMultiprocessor),
                  .shared_bytes_per_block = number(device.maxSharedMemoryPerBlock),
                  .shared_bytes_per_sm = number(device.maxSharedMemoryPerMultiprocessor),
                  .async_engines = number(device.numMemcpyEngines),
                  .memory_bytes = std::uint64_t{device.globalMemorySize}});
}

void Translator::add_overhead(const CUpti_ActivityOverhead3& overhead) {
  OverheadRecord record{.start = static_cast<Nanos>(overhead.start),
                        .end = static_cast<Nanos>(overhead.end),
                        .kind = overhead_of(overhead.overheadKind)};
  if (overhead.objectKind == CUPTI_ACTIVITY_OBJECT_THREAD) {
    record.thread = ThreadKey{process_, overhead.objectId.pt.threadId};
    if (record.thread->id == ignored_thread_) return;
  }
  sightings_.loads += record.kind == OverheadKind::loading ? 1 : 0;
  writer_.add(record);
}

// Migrations belong to no stream of the program, so they get one of their own.
void Translator::add_paging(const CUpti_ActivityUnifiedMemoryCounter2& counter) {
  constexpr std::uint64_t paging_stream = not_applicable;
  const auto start = static_cast<Nanos>(counter.start);
  const auto end = static_cast<Nanos>(counter.end);
  if (start == 0 || end < start || (capture_end_ && start > *capture_end_)) return;
  if (counter.counterKind == CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_GPU_PAGE_FAULT)
    return writer_.add(OverheadRecord{.start = start, .end = end, .kind = OverheadKind::page_faults});
  const bool upload = counter.counterKind == CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_BYTES_TRANSFER_HTOD;
  if (counter.flags == CUPTI_ACTIVITY_UNIFIED_MEMORY_MIGRATION_CAUSE_USER) return;  // a prefetch is the cure
  writer_.add(
      OperationRecord{.operation = {.start = start,
                                    .end = end,
                                    .bytes = counter.value,
                                    .kind = OperationKind::copy,
                                    .direction = upload ? CopyDirection::to_device : CopyDirection::to_host,
                                    .source = MemoryKind::managed,
                                    .destination = MemoryKind::managed,
                                    .migration = true},
                      .stream = {process_, static_cast<int>(upload ? counter.dstId : counter.srcId), paging_stream}});
}

void Translator::add_allocation(const CUpti_ActivityMemory4& memory) {
  const bool releases = memory.memoryOperationType == CUPTI_ACTIVITY_MEMORY_OPERATION_TYPE_RELEASE;
  const std::int64_t bytes = static_cast<std::int64_t>(memory.bytes) * (releases ? -1 : 1);
  const auto device = static_cast<int>(memory.deviceId);
  if (memory.memoryKind == CUPTI_ACTIVITY_MEMORY_KIND_DEVICE)
    sightings_.allocated_bytes[device] += static_cast<double>(bytes);
  const std::optional<MemorySpace> space = space_of(memory_of(memory.memoryKind));
  if (!space) return;
  writer_.add(AllocationRecord{.time = static_cast<Nanos>(memory.timestamp),
                               .bytes = bytes,
                               .address = memory.address,
                               .correlation = memory.correlationId,
                               .process = process_,
                               .device = device,
                               .space = *space});
}

// Some records name a context but not its device, and the context's own record may be in a later buffer.
void Translator::once_device_is_known(std::uint32_t context, Placement place) {
  if (const auto known = context_devices_.find(context); known != context_devices_.end()) return place(known->second);
  if (unplaced_.size() < most_unplaced_records) {
    unplaced_.emplace(context, std::move(place));
  } else {
    writer_.count_skipped(1);
  }
}

void Translator::learn_device(std::uint32_t context, std::uint32_t device) {
  if (!context_devices_.try_emplace(context, static_cast<int>(device)).second) return;
  sightings_.used_devices.insert(static_cast<int>(device));
  const auto [first, last] = unplaced_.equal_range(context);
  std::for_each(first, last, [&](const auto& entry) { entry.second(static_cast<int>(device)); });
  unplaced_.erase(first, last);
}

NameId Translator::kernel_name(const char* symbol) {
  if (symbol == nullptr) return no_name;
  if (const auto known = kernel_names_.find(std::string_view(symbol)); known != kernel_names_.end())
    return known->second;
  if (kernel_names_.size() == most_remembered_kernels) kernel_names_.clear();
  return kernel_names_[symbol] = writer_.intern(platform::demangled(symbol));
}

}  // namespace dispatchprobe::record

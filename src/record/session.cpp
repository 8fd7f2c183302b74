#include "record/session.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <mutex>
#include <utility>

#include "model/call_names.hpp"
#include "platform/system.hpp"
#include "record/cupti_unavailable.hpp"
#include "record/range_names.hpp"

namespace dispatchprobe::record {
namespace {

// CUPTI's buffer callbacks carry no pointer of ours, and come even after a session, and while the process exits.
struct BufferDesk {
  std::mutex mutex;
  Session* session = nullptr;
  BufferPool pool;
  std::atomic<int> lent = 0;
};

BufferDesk& buffer_desk() {
  static auto* const desk = new BufferDesk;
  return *desk;
}

void serve_buffers_for(Session* session) {
  const std::lock_guard lock(buffer_desk().mutex);
  buffer_desk().session = session;
}

// Each thread fills buffers of its own.
std::size_t paced_buffer_size() {
  using Clock = std::chrono::steady_clock;
  thread_local std::size_t size = smallest_buffer;
  thread_local Clock::time_point last_request;
  const auto now = Clock::now();
  size = next_buffer_size(size, std::chrono::nanoseconds(now - std::exchange(last_request, now)).count());
  return size;
}

// Asked of the library, not of our headers, so that functions newer than this build are found.
std::vector<ApiFunction> list_functions(const Cupti& cupti) {
  constexpr CUpti_CallbackId most_ids = 2048;
  std::vector<ApiFunction> functions;
  for (const auto domain : {CUPTI_CB_DOMAIN_DRIVER_API, CUPTI_CB_DOMAIN_RUNTIME_API}) {
    for (CUpti_CallbackId id = 1; id < most_ids; ++id) {
      const char* name = nullptr;
      if (cupti.callback_name(domain, id, &name) != CUPTI_SUCCESS || name == nullptr) continue;
      const bool per_thread = std::string_view(name).find("_ptsz") != std::string_view::npos;
      const std::string_view plain = plain_call_name(name);
      functions.push_back({domain, id, std::string(plain), call_kind(plain), per_thread});
    }
  }
  return functions;
}

// Frameworks make several of these for every launch. They never wait, and a record would cost more than they do.
bool is_trivial(const ApiFunction& function) {
  static constexpr auto names =
      spelt("cudaGetDevice", "cudaSetDevice", "cudaGetLastError", "cudaPeekAtLastError", "cudaStreamIsCapturing",
            "cudaStreamGetCaptureInfo", "cudaDeviceGetAttribute", "cudaFuncGetAttributes", "cudaPointerGetAttributes",
            "cuCtxGetCurrent", "cuCtxSetCurrent", "cuCtxGetDevice", "cuCtxPushCurrent", "cuCtxPopCurrent",
            "cuDeviceGet", "cuDeviceGetAttribute", "cuDevicePrimaryCtxGetState", "cuFuncGetAttribute",
            "cuGetProcAddress", "cuKernelGetAttribute", "cuKernelGetName", "cuPointerGetAttribute",
            "cuPointerGetAttributes", "cuStreamIsCapturing", "cuStreamGetCaptureInfo");
  return std::ranges::find(names, function.name) != names.end();
}

std::uint64_t count_records(const Cupti& cupti, std::span<std::uint8_t> records) {
  std::uint64_t count = 0;
  CUpti_Activity* record = nullptr;
  while (cupti.next_record(records.data(), records.size(), &record) == CUPTI_SUCCESS) ++count;
  return count;
}

}  // namespace

Session::Session(Cupti cupti, const std::filesystem::path& file, SessionOptions options)
    : cupti_(std::move(cupti)), options_(std::move(options)), process_(platform::process_id()) {
  subscribe();
  try {
    functions_ = list_functions(cupti_);
    configure();
    spool_.emplace(file, options_.on_write_failure);
    serve_buffers_for(this);
  } catch (...) {
    release_cupti();
    throw;
  }
  post([this](store::Writer& writer) {
    writer.name_process(process_, platform::executable_path().filename().string());
  });
}

Session::~Session() { release_cupti(); }

void Session::release_cupti() {
  serve_buffers_for(nullptr);
  if (!cupti_failed_) cupti_.unsubscribe(subscriber_);
}

// It comes first because only this call says whether another tool has CUPTI, whose settings we would then spoil.
void Session::subscribe() {
  std::array<char, 256> rival{};
  SubscriberNames names{.ours = "dispatchprobe", .theirs = rival.data(), .their_capacity = rival.size() - 1};
  const CUptiResult result = cupti_.subscribe_by_name != nullptr
                                 ? cupti_.subscribe_by_name(&subscriber_, dispatch, this, &names)
                                 : cupti_.subscribe(&subscriber_, dispatch, this);
  if (result == CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED) {
    const std::string_view name = rival.data();
    const bool is_named = !name.empty() && !name.ends_with("<not provided>");
    throw CuptiUnavailable(
        fmt::format("Another profiler{} is using CUPTI, which serves one at a time. Run without it, or without the "
                    "program's own profiling (torch.profiler, jax.profiler).",
                    is_named ? fmt::format(" ({})", name) : ""));
  }
  cupti_.check(result);
}

void Session::configure() {
  cupti_.check(cupti_.set_thread_id_type(CUPTI_ACTIVITY_THREAD_ID_TYPE_SYSTEM));
  cupti_.check(cupti_.register_buffers(lend_buffer, take_buffer));
  if (options_.latency_timestamps) cupti_.enable_latency_timestamps(1);
  // They make streams wait for each other.
  if (cupti_.enable_event_timestamps != nullptr) cupti_.enable_event_timestamps(0);
  cupti_.enable_callback(1, subscriber_, CUPTI_CB_DOMAIN_STATE, CUPTI_CBID_STATE_FATAL_ERROR);
  for (const auto kind : {CUPTI_ACTIVITY_KIND_DEVICE, CUPTI_ACTIVITY_KIND_CONTEXT, CUPTI_ACTIVITY_KIND_STREAM}) {
    cupti_.check(cupti_.enable(kind));
  }
  // It applies only to graphs that are instantiated while it is on.
  if (options_.whole_graphs) cupti_.check(cupti_.enable(CUPTI_ACTIVITY_KIND_GRAPH_TRACE));
}

void Session::watch(const std::function<bool(const ApiFunction&)>& chosen, bool on) {
  if (cupti_failed_) return;
  for (const ApiFunction& function : functions_) {
    if (chosen(function)) cupti_.enable_callback(on ? 1 : 0, subscriber_, function.domain, function.id);
  }
}

std::vector<CUpti_ActivityKind> Session::captured_kinds() const {
  std::vector kinds{CUPTI_ACTIVITY_KIND_RUNTIME,    CUPTI_ACTIVITY_KIND_DRIVER,   CUPTI_ACTIVITY_KIND_SYNCHRONIZATION,
                    CUPTI_ACTIVITY_KIND_CUDA_EVENT, CUPTI_ACTIVITY_KIND_OVERHEAD, CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL,
                    CUPTI_ACTIVITY_KIND_MEMCPY,     CUPTI_ACTIVITY_KIND_MEMCPY2,  CUPTI_ACTIVITY_KIND_MEMSET};
  if (options_.allocations) kinds.push_back(CUPTI_ACTIVITY_KIND_MEMORY2);
  return kinds;
}

void Session::leave_out_trivial_calls() {
  for (const ApiFunction& function : functions_) {
    const bool is_driver = function.domain == CUPTI_CB_DOMAIN_DRIVER_API;
    const auto enable = is_driver ? cupti_.enable_driver_call : cupti_.enable_runtime_call;
    if (enable != nullptr && is_trivial(function)) enable(function.id, 0);
  }
}

void Session::begin_capture() {
  if (cupti_failed_) return;
  post([](store::Writer&) { buffer_desk().pool.stock_up(); });
  for (const auto kind : captured_kinds()) cupti_.check(cupti_.enable(kind));
  leave_out_trivial_calls();
  watch([](const ApiFunction& function) { return function.kind == CallKind::host_function; });
  capture_start_ = cupti_.now();
}

void Session::end_capture() {
  close_open_ranges();
  if (cupti_failed_) return;
  watch([](const ApiFunction& function) { return function.kind != CallKind::other; }, false);
  // In reverse, so that no operation is recorded without its call.
  const auto kinds = captured_kinds();
  std::for_each(kinds.rbegin(), kinds.rend(), cupti_.disable);
  if (options_.whole_graphs) cupti_.disable(CUPTI_ACTIVITY_KIND_GRAPH_TRACE);
}

bool Session::flush() {
  if (cupti_failed_) return true;
  cupti_.flush(0);
  return buffer_desk().lent == 0;
}

std::optional<std::string> Session::finish(const Spool::Job& last) {
  close_open_ranges();
  if (!cupti_failed_) cupti_.flush(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED);
  serve_buffers_for(nullptr);
  return spool_->close([&](store::Writer& writer) {
    if (last) last(writer);
    write_losses(writer);
    const Sightings& seen = translator(writer).sightings();
    if (seen.launches > 0 && seen.operations == 0) {
      writer.warn(
          fmt::format("Kernels were launched, but CUPTI ({}) recorded none. It may be older than this GPU: "
                      "set {} to a newer one.",
                      cupti_.file.string(), cupti_variable));
    }
  });
}

void Session::post(Spool::Job job, std::size_t bytes) {
  if (!spool_->post(std::move(job), bytes)) ++lost_records_;
}

Translator& Session::translator(store::Writer& writer) {
  if (!translator_) translator_.emplace(cupti_, writer);
  return *translator_;
}

void Session::write_losses(store::Writer& writer) {
  const std::uint64_t lost = lost_records_.exchange(0);
  if (lost == 0) return;
  writer.count_skipped(lost);
  writer.warn(
      "Records were dropped because they came faster than they could be stored, so some gaps are not real. "
      "Record to a faster disk, or leave a core free.");
}

void Session::lend_buffer(std::uint8_t** buffer, std::size_t* size, std::size_t* most_records) noexcept {
  BufferDesk& desk = buffer_desk();
  const std::lock_guard lock(desk.mutex);
  const bool paced = desk.session == nullptr || desk.session->options_.paced_buffers;
  // Declining crashes CUPTI before 12.9, so a buffer is lent even when its records will be thrown away.
  const BufferPool::Buffer lent = desk.pool.take(paced ? paced_buffer_size() : largest_buffer);
  ++desk.lent;
  *buffer = lent.data();
  *size = lent.size();
  *most_records = 0;
}

void Session::take_buffer(CUcontext context, std::uint32_t stream, std::uint8_t* buffer, std::size_t size,
                          std::size_t filled) noexcept {
  BufferDesk& desk = buffer_desk();
  {
    const std::lock_guard lock(desk.mutex);
    --desk.lent;
    if (Session* session = desk.session) {
      std::size_t dropped = 0;
      session->cupti_.dropped_records(context, stream, &dropped);
      session->lost_records_ += dropped;
      if (filled > 0 && session->post_buffer({buffer, size}, filled)) return;
      if (filled > 0) session->lost_records_ += count_records(session->cupti_, {buffer, filled});
    }
  }
  desk.pool.give_back({buffer, size});
}

bool Session::post_buffer(BufferPool::Buffer buffer, std::size_t filled) {
  try {
    const auto translate = [this, buffer, filled](store::Writer& writer) {
      translator(writer).translate(buffer.first(filled));
      buffer_desk().pool.give_back(buffer);
      write_losses(writer);
    };
    return spool_->post(translate, buffer.size());
  } catch (...) {
    return false;  // memory has run out, and the caller is CUPTI
  }
}

void Session::dispatch(void* session, CUpti_CallbackDomain domain, CUpti_CallbackId id, const void* data) noexcept {
  Session& self = *static_cast<Session*>(session);
  try {
    self.note_callback(domain, id, data);
  } catch (...) {
    ++self.lost_records_;  // memory has run out, and the caller is CUPTI
  }
}

void Session::note_callback(CUpti_CallbackDomain domain, CUpti_CallbackId id, const void* data) {
  if (domain == CUPTI_CB_DOMAIN_STATE) return note_fatal_error(*static_cast<const CUpti_StateData*>(data));
  const auto key = [](const ApiFunction& function) { return std::pair(function.domain, function.id); };
  const auto function = std::ranges::lower_bound(functions_, std::pair(domain, id), {}, key);
  if (function == functions_.end() || key(*function) != std::pair(domain, id)) return;
  const auto& call = *static_cast<const CUpti_CallbackData*>(data);
  if (function->kind == CallKind::host_function && call.callbackSite == CUPTI_API_EXIT) {
    note_host_function(*function, call);
  }
  if (options_.on_call) options_.on_call(*function, call);
}

// No activity record says which stream a host function holds up. It is the first argument of every such call.
void Session::note_host_function(const ApiFunction& function, const CUpti_CallbackData& call) {
  CUstream handle = *static_cast<const CUstream*>(call.functionParams);
  std::uint32_t stream = 0;
  std::uint32_t device = 0;
  if (cupti_.stream_id(call.context, handle, function.per_thread_stream ? 1 : 0, &stream) != CUPTI_SUCCESS ||
      cupti_.device_id(call.context, &device) != CUPTI_SUCCESS) {
    return;
  }
  const CallDetailRecord detail{.process = process_,
                                .correlation = call.correlationId,
                                .stream = StreamKey{process_, static_cast<int>(device), stream}};
  post([detail](store::Writer& writer) { writer.add(detail); });
}

// CUPTI has shut itself down, and any further call would start it again.
void Session::note_fatal_error(const CUpti_StateData& state) {
  cupti_failed_ = true;
  if (!spool_) return;
  const char* message = state.notification.message;
  post([text = fmt::format("CUPTI stopped with {}{}{}, so the recording ends early.",
                           cupti_.result_name(state.notification.result), message != nullptr ? ": " : "",
                           message != nullptr ? message : "")](store::Writer& writer) {
    writer.warn(text);
    writer.leave_part_incomplete();
  });
}

Nanos Session::range_opens(const NvtxRange& /*range*/) { return capture_start_ != 0 ? cupti_.now() : 0; }

void Session::range_closed(NvtxRange range) {
  const Nanos capture_start = capture_start_;
  if (capture_start == 0) return;
  const RangeRecord record{
      .start = std::max(range.start, capture_start), .end = cupti_.now(), .thread = {process_, range.thread}};
  const std::size_t bytes = range.name.size();
  post(
      [record, name = std::move(range.name)](store::Writer& writer) {
        const RangeName read = read_range_name(name);
        writer.add(RangeRecord{record.start, record.end, record.thread, writer.intern(read.text), read.kind});
      },
      bytes);
}

void Session::close_open_ranges() {
  auto ranges = open_nvtx_ranges();
  std::for_each(ranges.rbegin(), ranges.rend(), [&](NvtxRange& range) { range_closed(std::move(range)); });
  capture_start_ = 0;
}

}  // namespace dispatchprobe::record

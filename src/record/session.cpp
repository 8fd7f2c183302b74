#include "record/session.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <ranges>
#include <thread>
#include <utility>

#include "platform/clock.hpp"
#include "platform/system.hpp"
#include "record/cupti_unavailable.hpp"
#include "record/published.hpp"
#include "record/range_names.hpp"

namespace dispatchprobe::record {
namespace {

// CUPTI may still be in a callback when unsubscribing returns.
Published<Session> subscribed_session;

std::atomic<bool> cupti_has_shut_down = false;

constexpr std::chrono::microseconds time_to_issue_work(500);
// In case switching needs a lock that a waiting thread holds.
constexpr Nanos longest_hold = 200 * millisecond;

constexpr std::array kinds_of_resources{CUPTI_ACTIVITY_KIND_DEVICE, CUPTI_ACTIVITY_KIND_CONTEXT,
                                        CUPTI_ACTIVITY_KIND_STREAM};

}  // namespace

Session::Session(Cupti cupti, const std::filesystem::path& file, SessionOptions options)
    : cupti_(std::move(cupti)), options_(std::move(options)), process_(platform::process_id()) {
  if (options_.attaches_late && cupti_has_shut_down)
    throw CuptiUnavailable("CUPTI failed in an earlier capture, and is not safe to start again. Restart the program.");
  subscribe();
  try {
    functions_ = list_functions(cupti_);
    configure();
    collector_.emplace(cupti_, file, options_.paced_buffers, options_.on_write_failure);
  } catch (...) {
    unsubscribe();
    throw;
  }
  subscribed_session.publish(this);
  if (options_.allocations) watch(&ApiFunction::allocates_managed);
}

Session::~Session() {
  if (options_.attaches_late && !collector_->cupti_failed()) std::ranges::for_each(kinds_of_resources, cupti_.disable);
  unsubscribe();
  subscribed_session.withdraw();
}

void Session::unsubscribe() {
  if (!collector_ || !collector_->cupti_failed()) cupti_.unsubscribe(subscriber_);
}

// It comes first because only this call says whether another tool has CUPTI, whose settings we would then spoil.
void Session::subscribe() {
  std::array<char, 256> rival{};
  SubscriberNames names{.ours = "dispatchprobe", .theirs = rival.data(), .their_capacity = rival.size() - 1};
  const CUptiResult result = cupti_.subscribe_by_name != nullptr
                                 ? cupti_.subscribe_by_name(&subscriber_, dispatch, nullptr, &names)
                                 : cupti_.subscribe(&subscriber_, dispatch, nullptr);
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
  cupti_.check(cupti_.register_buffers(BufferDesk::lend, BufferDesk::take_back));
  // Earlier releases can deadlock with them.
  if (options_.latency_timestamps && cupti_.version >= cupti_13_4_1) cupti_.enable_latency_timestamps(1);
  // They make streams wait for each other.
  if (cupti_.enable_event_timestamps != nullptr) cupti_.enable_event_timestamps(0);
  cupti_.enable_callback(1, subscriber_, CUPTI_CB_DOMAIN_STATE, CUPTI_CBID_STATE_FATAL_ERROR);
  cupti_.enable_callback(1, subscriber_, CUPTI_CB_DOMAIN_RESOURCE, CUPTI_CBID_RESOURCE_MODULE_LOADED);
  if (options_.attaches_late) cupti_.flush(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED);  // what an earlier capture left
  for (const auto kind : kinds_of_resources)
    cupti_.check(options_.attaches_late ? cupti_.enable_and_dump(kind) : cupti_.enable(kind));
  // It applies only to graphs that are instantiated while it is on.
  if (options_.whole_graphs) cupti_.check(cupti_.enable(CUPTI_ACTIVITY_KIND_GRAPH_TRACE));
}

void Session::watch(const std::function<bool(const ApiFunction&)>& chosen, bool on) {
  if (collector_->cupti_failed()) return;
  const std::lock_guard lock(watching_);
  for (const ApiFunction& function : functions_ | std::views::filter(chosen)) {
    cupti_.enable_callback(on ? 1 : 0, subscriber_, function.domain, function.id);
    watched_[&function] = on;
  }
}

// CUPTI 13.0 can crash the program a moment after the records of copies and memsets are switched while another thread
// issues one. If kernel records are switched off during a launch, they may never come on again. So threads wait at the
// start of such calls, and those inside get time to leave.
void Session::between_calls(const std::function<void()>& switch_kinds) {
  const std::lock_guard lock(watching_);
  const auto hold_work = [this](bool held) {
    holds_work_ = held;
    for (const ApiFunction& function : functions_ | std::views::filter(&ApiFunction::issues_work)) {
      if (!watched_[&function]) cupti_.enable_callback(held ? 1 : 0, subscriber_, function.domain, function.id);
    }
  };
  hold_work(true);
  std::this_thread::sleep_for(time_to_issue_work);
  switch_kinds();
  hold_work(false);
}

// In 12.8 and 12.9 each event record takes a device timestamp, with no switch. That makes streams wait for each other:
// on an H200, 16 streams that take 4.1 ms took 8.1 ms. In 12.8, synchronization records turn event records on too.
bool Session::has_harmless_event_records() const { return cupti_.version < cupti_12_8 || cupti_.version >= cupti_13_0; }

// No activity record says which stream a host function holds up.
bool Session::needs_arguments(const ApiFunction& function) const {
  return function.kind == CallKind::host_function || (function.involves_event() && !has_harmless_event_records());
}

std::vector<CUpti_ActivityKind> Session::captured_kinds() const {
  std::vector kinds{CUPTI_ACTIVITY_KIND_OVERHEAD};
  if (has_harmless_event_records()) {
    kinds.push_back(CUPTI_ACTIVITY_KIND_SYNCHRONIZATION);
    // Older releases refuse this kind, and give its records with the one above.
    if (cupti_.version >= cupti_12_8) kinds.push_back(CUPTI_ACTIVITY_KIND_CUDA_EVENT);
  }
  kinds.insert(kinds.end(), {CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL, CUPTI_ACTIVITY_KIND_MEMCPY,
                             CUPTI_ACTIVITY_KIND_MEMCPY2, CUPTI_ACTIVITY_KIND_MEMSET});
  if (options_.allocations) kinds.push_back(CUPTI_ACTIVITY_KIND_MEMORY2);
  return kinds;
}

// Switching a whole kind on hooks every function for good, even those that are then left out. PyTorch makes ten trivial
// calls a launch, so where it is known to work, only the others are switched on. Once cuInit has returned, CUPTI
// accepts that and records nothing.
void Session::record_calls(bool on) {
  const bool one_by_one = options_.captures_from_init && cupti_.version >= cupti_13_0 &&
                          cupti_.enable_runtime_call != nullptr && cupti_.enable_driver_call != nullptr;
  for (const auto kind : {CUPTI_ACTIVITY_KIND_RUNTIME, CUPTI_ACTIVITY_KIND_DRIVER}) {
    if (!one_by_one && on) cupti_.check(cupti_.enable(kind));
    if (!one_by_one && !on) cupti_.disable(kind);
  }
  for (const ApiFunction& function : functions_) {
    const bool is_driver = function.domain == CUPTI_CB_DOMAIN_DRIVER_API;
    const auto enable = is_driver ? cupti_.enable_driver_call : cupti_.enable_runtime_call;
    if (one_by_one && !function.is_trivial()) enable(function.id, on ? 1 : 0);
    if (!one_by_one && on && enable != nullptr && function.is_trivial()) enable(function.id, 0);
  }
}

// Only for a program that has managed memory: it cannot be switched on inside cuInit, and it slows every fault.
void Session::record_paging() {
  if (!uses_managed_memory_ || capture_start_ == 0 || records_paging_.exchange(true)) return;
  std::vector<CUpti_ActivityUnifiedMemoryCounterConfig> counters;
  for (const auto kind : {CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_BYTES_TRANSFER_HTOD,
                          CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_BYTES_TRANSFER_DTOH,
                          CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_GPU_PAGE_FAULT}) {
    counters.push_back({CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_SCOPE_PROCESS_ALL_DEVICES, kind, 0, 1});
  }
  CUptiResult result = cupti_.configure_paging == nullptr
                           ? CUPTI_ERROR_NOT_SUPPORTED
                           : cupti_.configure_paging(counters.data(), static_cast<std::uint32_t>(counters.size()));
  if (result == CUPTI_SUCCESS) result = cupti_.enable(CUPTI_ACTIVITY_KIND_UNIFIED_MEMORY_COUNTER);
  if (result == CUPTI_SUCCESS) return;
  collector_->post([why = cupti_.result_name(result)](store::Writer& writer) {
    writer.warn(fmt::format(
        "The program uses managed memory, but CUPTI does not record its migrations here ({}). Their time shows as "
        "slow kernels and slow host code.",
        why));
  });
}

void Session::begin_capture() {
  if (collector_->cupti_failed()) return;
  collector_->post([](store::Writer&) { BufferDesk::get().stock_up(); });
  record_calls(true);  // first, so that no operation is recorded without its call
  std::vector<CUptiResult> results;
  between_calls([&] { std::ranges::transform(captured_kinds(), std::back_inserter(results), cupti_.enable); });
  for (const CUptiResult result : results) cupti_.check(result);
  watch([this](const ApiFunction& function) { return needs_arguments(function); });
  capture_start_ = cupti_.now();
  record_paging();
}

void Session::suspend_gpu_records(bool suspended, std::int64_t thread) {
  const std::lock_guard lock(switching_);
  if (capture_start_ == 0 || collector_->cupti_failed() || suspended == suspension_.has_value()) return;
  if (suspended) suspension_ = {cupti_.now(), 0, ThreadKey{process_, thread}, OverheadKind::unrecorded};
  auto kinds = captured_kinds();
  std::erase(kinds, CUPTI_ACTIVITY_KIND_MEMORY2);
  between_calls([&] { std::ranges::for_each(kinds, suspended ? cupti_.disable : cupti_.enable); });
  watch([this](const ApiFunction& function) { return needs_arguments(function); }, !suspended);
  if (suspended) return;
  end_suspension();
  collector_->post(
      [time = cupti_.now()](store::Writer&, Translator& translator) { translator.expect_kernels_from(time); });
}

void Session::end_suspension() {
  if (!suspension_) return;
  suspension_->end = cupti_.now();
  collector_->post([record = *suspension_](store::Writer& writer) { writer.add(record); });
  suspension_.reset();
}

void Session::end_capture() {
  cut_open_ranges();
  const std::lock_guard lock(switching_);
  end_suspension();
  if (capture_start_.exchange(0) == 0) return;
  collector_->post([time = cupti_.now()](store::Writer&, Translator& translator) { translator.end_capture(time); });
}

// GRAPH_TRACE stays on: switching it off with the others crashes a program that is capturing a stream. So do kernel
// records before 13.0 Update 1, where switching them off can deadlock. What they still bring is left out.
void Session::switch_off() {
  if (collector_->cupti_failed()) return;
  watch([](const ApiFunction& function) { return function.kind != CallKind::other; }, false);
  auto kinds = captured_kinds();
  if (records_paging_) kinds.push_back(CUPTI_ACTIVITY_KIND_UNIFIED_MEMORY_COUNTER);
  if (cupti_.version < cupti_13_0_1) std::erase(kinds, CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL);
  between_calls([&] { std::for_each(kinds.rbegin(), kinds.rend(), cupti_.disable); });
  record_calls(false);
}

std::optional<std::string> Session::finish() {
  end_capture();
  collector_->drain([] { return false; });
  return collector_->close({});
}

void Session::dispatch(void* /*user*/, CUpti_CallbackDomain domain, CUpti_CallbackId id, const void* data) noexcept {
  subscribed_session.use([&](Session& self) {
    try {
      self.note_callback(domain, id, data);
    } catch (...) {
      self.collector_->count_lost_record();  // memory has run out, and the caller is CUPTI
    }
  });
}

void Session::note_callback(CUpti_CallbackDomain domain, CUpti_CallbackId id, const void* data) {
  if (domain == CUPTI_CB_DOMAIN_STATE) return note_fatal_error(*static_cast<const CUpti_StateData*>(data));
  if (domain == CUPTI_CB_DOMAIN_RESOURCE) {
    return collector_->post(
        [functions = read_module(*static_cast<const CUpti_ResourceData*>(data))](
            store::Writer&, Translator& translator) { translator.local_memory().learn(functions); });
  }
  const auto key = [](const ApiFunction& function) { return std::pair(function.domain, function.id); };
  const auto function = std::ranges::lower_bound(functions_, std::pair(domain, id), {}, key);
  if (function == functions_.end() || key(*function) != std::pair(domain, id)) return;
  const auto& call = *static_cast<const CUpti_CallbackData*>(data);
  if (call.callbackSite == CUPTI_API_ENTER && function->issues_work() && holds_work_) {
    const Nanos give_up = platform::steady_time() + longest_hold;
    while (holds_work_ && platform::steady_time() < give_up) std::this_thread::yield();
  }
  if (call.callbackSite == CUPTI_API_EXIT && needs_arguments(*function)) {
    if (const auto detail = read_arguments(cupti_, *function, call, process_))
      collector_->post([detail](store::Writer& writer) { writer.add(*detail); });
  }
  if (call.callbackSite == CUPTI_API_EXIT && function->allocates_managed()) {
    uses_managed_memory_ = true;
    record_paging();
  }
  if (options_.on_call) options_.on_call(*function, call);
}

void Session::note_fatal_error(const CUpti_StateData& state) {
  collector_->stop_asking_cupti();
  cupti_has_shut_down = true;
  const char* message = state.notification.message;
  const std::string what =
      fmt::format("was not recorded to its end: CUPTI stopped with {}{}{}. Record less with --duration. {}",
                  cupti_.result_name(state.notification.result), message != nullptr ? ": " : "",
                  message != nullptr ? message : "", cupti_.how_to_replace("another"));
  collector_->post([this, what](store::Writer& writer) { collector_->report_loss(writer, what); });
}

Nanos Session::range_opens(const NvtxRange& /*range*/) { return capture_start_ != 0 ? cupti_.now() : 0; }

void Session::range_closed(NvtxRange range) {
  const Nanos capture_start = capture_start_;
  if (capture_start == 0) return;
  const RangeRecord record{
      .start = std::max(range.start, capture_start), .end = cupti_.now(), .thread = {process_, range.thread}};
  const std::size_t bytes = range.name.size();
  collector_->post(
      [record, name = std::move(range.name)](store::Writer& writer) {
        const RangeName read = read_range_name(name);
        writer.add(RangeRecord{record.start, record.end, record.thread, writer.intern(read.text), read.kind});
      },
      bytes);
}

void Session::cut_open_ranges() {
  auto ranges = open_nvtx_ranges();
  std::for_each(ranges.rbegin(), ranges.rend(), [&](NvtxRange& range) { range_closed(std::move(range)); });
}

}  // namespace dispatchprobe::record

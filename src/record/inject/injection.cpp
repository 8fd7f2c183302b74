#include "record/inject/injection.hpp"

#include <fmt/core.h>

#include <chrono>
#include <cstdio>
#include <thread>
#include <utility>

#include "platform/clock.hpp"
#include "platform/system.hpp"
#include "platform/threads.hpp"

namespace dispatchprobe::record {
namespace {

constexpr Nanos flush_period = 100 * millisecond;

// How long work that is already submitted gets to finish, once the capture has ended.
constexpr Nanos patience_while_running = 5 * second;
constexpr Nanos patience_at_exit = 200 * millisecond;

// If exit() came from a signal handler, its thread may hold a lock that finishing needs.
constexpr std::chrono::seconds longest_wait_at_exit(10);

bool is_profiler_start(const ApiFunction& function) { return function.name.ends_with("ProfilerStart"); }
bool is_profiler_stop(const ApiFunction& function) { return function.name.ends_with("ProfilerStop"); }

// Records that are still on the GPU go with the context.
bool destroys_context(const ApiFunction& function) {
  return function.name == "cudaDeviceReset" || function.name == "cuDevicePrimaryCtxReset" ||
         function.name == "cuCtxDestroy";
}

// A process that calls exec keeps its id, so the time is in the name too.
std::filesystem::path part_name() {
  return fmt::format("process-{}-{}.dprobe", platform::process_id(), platform::steady_time());
}

}  // namespace

Injection::Injection(InjectionSettings settings) : settings_(std::move(settings)) {
  const auto place = rank_from_environment();
  notify(NoticeKind::started, place ? place->rank : -1, platform::executable_path().filename().string());
  try {
    open_session();
  } catch (const Failure& failure) {
    phase_ = Phase::finished;
    report_trouble(failure.what());
    notify(NoticeKind::finished, 0);
    return;
  }
  listen_to_nvtx(this);
  if (settings_.capture.trigger == Trigger::none) begin_capture();
  for (const NvtxRange& range : open_nvtx_ranges()) range_opens(range);
  platform::start_guest_thread([this] { supervise(); }).detach();
}

void Injection::open_session() {
  const CaptureOptions& capture = settings_.capture;
  Machine machine = platform::describe_host();
  machine.cuda_version = driver_.emplace().cuda_version();
  if (capture.stacks) stacks_.emplace();
  const auto on_write_failure = [this](const std::string& why) {
    report_trouble("Recording stopped, and the program ran on: " + why);
    request(Ending::abandoned);
  };
  const std::filesystem::path part = settings_.parts_folder / part_name();
  session_.emplace(
      load_cupti(*machine.cuda_version), part,
      SessionOptions{.latency_timestamps = wants_latency_timestamps(),
                     .whole_graphs = capture.graphs == GraphDetail::whole,
                     .allocations = true,
                     .paced_buffers = true,
                     .on_call = [this](const auto& function, const auto& call) { on_call(function, call); },
                     .on_write_failure = on_write_failure});
  notify(NoticeKind::recording, session_->cupti().version, session_->cupti().file.string());
  notify(NoticeKind::part, 0, part.string());
  for (const char* name : {"libtorch_cuda.so", "torch_cuda.dll"}) {
    if (platform::SharedLibrary::already_loaded(name)) notify(NoticeKind::framework, 0, "pytorch");
  }
  session_->post([machine](store::Writer& writer) { writer.add(machine); });
  session_->watch([&](const ApiFunction& function) {
    const bool is_trigger = is_profiler_start(function) || is_profiler_stop(function);
    return destroys_context(function) || (is_trigger && capture.trigger == Trigger::profiler_api);
  });
}

void Injection::on_call(const ApiFunction& function, const CUpti_CallbackData& call) {
  if (call.callbackSite == CUPTI_API_EXIT) {
    if (is_profiler_start(function)) begin_capture();
    if (is_profiler_stop(function)) end_capture();
  } else if (stacks_ && CallStacks::wanted_for(function)) {
    if (phase_ == Phase::capturing) stacks_->take(*session_, call);
  } else if (destroys_context(function) && phase_ != Phase::finished) {
    session_->flush();
  }
}

Nanos Injection::range_opens(const NvtxRange& range) {
  const CaptureOptions& capture = settings_.capture;
  if (capture.trigger == Trigger::range && range.name == capture.range && begin_capture())
    trigger_range_ = range.serial;
  return session_->range_opens(range);
}

void Injection::range_closed(NvtxRange range) {
  const bool was_trigger = range.serial == trigger_range_;
  session_->range_closed(std::move(range));
  if (was_trigger) end_capture();
}

bool Injection::delay_has_passed() const {
  return platform::steady_time() - settings_.program_start >= settings_.capture.delay;
}

bool Injection::begin_capture() {
  Phase expected = Phase::waiting;
  if (!delay_has_passed() || !phase_.compare_exchange_strong(expected, Phase::beginning)) return false;
  notify(NoticeKind::capturing, session_->cupti().now() - platform::steady_time());
  try {
    if (stacks_) session_->watch(CallStacks::wanted_for);
    session_->begin_capture();
  } catch (const Failure& failure) {
    report_trouble(failure.what());
    request(Ending::abandoned);
  }
  capture_began_ = platform::steady_time();
  expected = Phase::beginning;
  return phase_.compare_exchange_strong(expected, Phase::capturing);
}

// At once and on the caller's thread, so that the program's next launch is left out.
void Injection::end_capture() {
  Phase expected = Phase::capturing;
  if (!phase_.compare_exchange_strong(expected, Phase::ending)) return;
  session_->end_capture();
  request(Ending::as_set);
}

void Injection::request(Ending ending) {
  const std::lock_guard lock(mutex_);
  if (ending_ == Ending::none) ending_ = ending;
  changed_.notify_all();
}

void Injection::finish_at_exit() {
  request(Ending::exit);
  std::unique_lock lock(mutex_);
  changed_.wait_for(lock, longest_wait_at_exit, [&] { return phase_ == Phase::finished; });
}

void Injection::supervise() {
  session_->post([this, thread = platform::thread_id()](store::Writer& writer) {
    session_->translator(writer).ignore_thread(thread);
  });
  try {
    finish(await_ending());
  } catch (const std::exception& error) {
    report_trouble(fmt::format("Recording stopped, and the program ran on: {}.", error.what()));
  }
  const std::lock_guard lock(mutex_);
  phase_ = Phase::finished;
  changed_.notify_all();
}

Injection::Ending Injection::await_ending() {
  const CaptureOptions& capture = settings_.capture;
  while (true) {
    Nanos wait = flush_period;
    const Nanos now = platform::steady_time();
    if (phase_ == Phase::waiting && !delay_has_passed()) wait = settings_.program_start + capture.delay - now;
    if (phase_ == Phase::capturing && capture.duration) wait = *capture.duration - (now - capture_began_);
    {
      std::unique_lock lock(mutex_);
      const auto asked = [&] { return ending_ != Ending::none; };
      if (changed_.wait_for(lock, std::chrono::nanoseconds(std::min(wait, flush_period)), asked)) return ending_;
    }
    if (!settings_.is_permitted()) return Ending::abandoned;
    if (capture.trigger == Trigger::none) begin_capture();
    if (phase_ == Phase::capturing && capture.duration &&
        platform::steady_time() - capture_began_ >= *capture.duration) {
      return Ending::as_set;
    }
    session_->flush();
    session_->post([this](store::Writer& writer) { report_sightings(writer); });
    if (driver_ready_) describe_gpus();
  }
}

void Injection::describe_gpus() {
  if (std::exchange(gpus_described_, true)) return;
  for (int device = driver_->device_count().value_or(0); device-- > 0;) {
    session_->post([gpu = driver_->describe(device)](store::Writer& writer) { writer.add(gpu); });
  }
}

void Injection::finish(Ending ending) {
  const bool was_capturing = phase_.exchange(Phase::ending) == Phase::capturing;
  // A second client can take CUPTI's buffers without a word. Then this call's record never reaches us.
  const Nanos probed_at = session_->cupti().now();
  const bool probed = was_capturing && !session_->cupti_failed() && driver_->device_count();
  if (was_capturing && ending != Ending::exit) session_->end_capture();

  const Nanos give_up =
      platform::steady_time() + (ending == Ending::as_set ? patience_while_running : patience_at_exit);
  while (!session_->flush() && platform::steady_time() < give_up) {
    std::this_thread::sleep_for(std::chrono::milliseconds(5));
  }
  describe_gpus();
  session_->finish([&](store::Writer& writer) {
    report_sightings(writer);
    const Sightings& seen = session_->translator(writer).sightings();
    if (seen.launches > 0)
      notify(NoticeKind::launches, static_cast<std::int64_t>(100 * seen.driver_launches / seen.launches));
    if (!probed || seen.last_ignored_call >= probed_at) return;
    writer.warn(
        "Another profiler in the program took CUPTI over, so the recording ends early. Turn off the program's own "
        "profiling (torch.profiler, jax.profiler) while tracing.");
    writer.leave_part_incomplete();
  });
  notify(NoticeKind::finished, ending == Ending::as_set ? 1 : 0);
}

void Injection::report_sightings(store::Writer& writer) {
  const Sightings& seen = session_->translator(writer).sightings();
  for (const std::int64_t thread : seen.submitting_threads) {
    if (reported_.submitting_threads.insert(thread).second) notify(NoticeKind::thread, thread);
  }
  for (const auto& [device, uuid] : seen.gpu_uuids) {
    if (seen.used_devices.contains(device) && reported_.used_devices.insert(device).second) {
      notify(NoticeKind::gpu, device, uuid);
    }
  }
  driver_ready_ = !seen.used_devices.empty();
  const Nanos now = session_->cupti().now();
  for (const auto& [device, bytes] : seen.allocated_bytes) {
    if (std::exchange(reported_.allocated_bytes[device], bytes) == bytes) continue;
    writer.add(ReadingRecord{now, now, bytes, platform::process_id(), device, Metric::gpu_memory_allocated});
  }
}

void Injection::notify(NoticeKind kind, std::int64_t number, std::string_view text) const {
  send_notice(settings_.notices_file(), kind, number, text);
}

void Injection::report_trouble(std::string_view warning) const {
  if (!send_notice(settings_.notices_file(), NoticeKind::trouble, 0, warning)) {
    std::fputs(fmt::format("dispatchprobe: {}\n", warning).c_str(), stderr);
  }
}

}  // namespace dispatchprobe::record

#include "record/inject/injection.hpp"

#include <fmt/core.h>

#include <chrono>
#include <cstdio>
#include <thread>
#include <utility>

#include "platform/activity.hpp"
#include "platform/clock.hpp"
#include "platform/system.hpp"
#include "platform/threads.hpp"

namespace dispatchprobe::record {
namespace {

// With the time that saving takes, this keeps what a kill loses under 100 ms.
constexpr Nanos saving_period = 75 * millisecond;
constexpr Nanos flag_period = 4 * millisecond;

// How long work that is already submitted gets to finish, once the capture has ended.
constexpr Nanos patience_while_running = 5 * second;
constexpr Nanos patience_at_exit = 200 * millisecond;

// If the program ends from a signal handler, that thread may hold a lock that finishing needs.
constexpr Nanos longest_wait_at_exit = 5 * second;

// Safe in a signal handler, as a condition variable is not. True if the condition came to hold.
template <typename Condition>
bool poll_for(Nanos patience, Condition holds) {
  const Nanos give_up = platform::steady_time() + patience;
  while (!holds()) {
    const Nanos left = give_up - platform::steady_time();
    if (left <= 0) return false;
    std::this_thread::sleep_for(std::chrono::nanoseconds(std::min(left, flag_period)));
  }
  return true;
}

bool is_profiler_start(const ApiFunction& function) { return function.name.ends_with("ProfilerStart"); }
bool is_profiler_stop(const ApiFunction& function) { return function.name.ends_with("ProfilerStop"); }

// Records that are still on the GPU go with the context.
bool destroys_context(const ApiFunction& function) {
  return function.name == "cudaDeviceReset" || function.name == "cuDevicePrimaryCtxReset" ||
         function.name == "cuCtxDestroy";
}

}  // namespace

Injection::Injection(InjectionSettings settings, Outlet outlet)
    : settings_(std::move(settings)), outlet_(std::move(outlet)), process_(platform::process_id()) {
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
  if (settings_.capture.python_lines) find_python();
  listen_to_nvtx(this);
  if (settings_.capture.trigger == Trigger::none) begin_capture();
  for (const NvtxRange& range : open_nvtx_ranges()) range_opens(range);
}

void Injection::open_session() {
  const CaptureOptions& capture = settings_.capture;
  Machine machine = platform::describe_host();
  machine.cuda_version = driver_.emplace().cuda_version();
  if (capture.stacks || capture.wants_allocation_stacks()) stacks_.emplace(!capture.stacks);
  const auto on_write_failure = [this](const std::string& why) {
    report_trouble("Recording stopped, and the program ran on: " + why);
    request(Ending::abandoned);
  };
  Cupti cupti = load_cupti(*machine.cuda_version, settings_.has_old_gpu);
  if (outlet_.on_cupti_loaded) outlet_.on_cupti_loaded();
  session_.emplace(
      std::move(cupti), outlet_.part,
      SessionOptions{
          .latency_timestamps = wants_latency_timestamps(),
          .whole_graphs = capture.graphs == GraphDetail::whole,
          .allocations = true,
          .paced_buffers = true,
          .captures_from_init = !outlet_.attaches_late && capture.trigger == Trigger::none && delay_has_passed(),
          .attaches_late = outlet_.attaches_late,
          .on_call = [this](const auto& function, const auto& call) { on_call(function, call); },
          .on_write_failure = on_write_failure});
  notify(NoticeKind::recording, session_->cupti().version, session_->cupti().file.string());
  notify(NoticeKind::part, 0, outlet_.part.string());
  // The last one counts. CuPy has no library of a fixed name, and is known by its kernels.
  for (const auto& [library, framework] :
       {std::pair("libjax_common.so", "jax"), {"libtorch_cuda.so", "pytorch"}, {"torch_cuda.dll", "pytorch"}}) {
    if (platform::SharedLibrary::already_loaded(library)) notify(NoticeKind::framework, 0, framework);
  }
  session_->collector().post([machine](store::Writer& writer) { writer.add(machine); });
  session_->watch([&](const ApiFunction& function) {
    const bool is_trigger = is_profiler_start(function) || is_profiler_stop(function);
    return destroys_context(function) || (is_trigger && capture.trigger == Trigger::profiler_api);
  });
}

void Injection::find_python() {
  std::string refusal;
  if (const auto interpreter = python::Interpreter::find(refusal)) {
    python_.emplace(*interpreter, session_->cupti().now() - platform::steady_time(), [this] {
      using enum PythonLines::Capture;
      return phase_ == Phase::capturing ? on : phase_ == Phase::finished ? over : off;
    });
  } else if (!refusal.empty()) {
    session_->collector().post([refusal](store::Writer& writer) { writer.warn(refusal); });
  }
}

void Injection::on_call(const ApiFunction& function, const CUpti_CallbackData& call) {
  if (python_ && call.callbackSite == CUPTI_API_ENTER && phase_ == Phase::capturing &&
      PythonLines::wanted_for(function))
    python_->take(function, call.correlationId);
  if (call.callbackSite == CUPTI_API_EXIT) {
    if (is_profiler_start(function)) begin_capture();
    if (is_profiler_stop(function)) end_capture();
  } else if (stacks_ && stacks_->wanted_for(function)) {
    if (phase_ == Phase::capturing) stacks_->take(*session_, call);
  } else if (destroys_context(function) && phase_ != Phase::finished) {
    session_->collector().fetch_from_gpu();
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
  return settings_.capture.delay == 0 || platform::steady_time() - settings_.program_start >= settings_.capture.delay;
}

bool Injection::begin_capture() {
  Phase expected = Phase::waiting;
  if (!delay_has_passed() || !phase_.compare_exchange_strong(expected, Phase::beginning)) return false;
  notify_capturing();
  try {
    heap_.start(settings_);
    if (stacks_) stacks_->watch(*session_);
    if (python_) session_->watch(PythonLines::wanted_for);
    session_->begin_capture();
  } catch (const Failure& failure) {
    report_trouble(failure.what());
    request(Ending::abandoned);
  }
  capture_began_ = platform::steady_time();
  expected = Phase::beginning;
  return phase_.compare_exchange_strong(expected, Phase::capturing);
}

void Injection::notify_capturing() const {
  notify(NoticeKind::capturing, session_->cupti().now() - platform::steady_time());
}

// At once and on the caller's thread, so that the program's next launch is left out.
void Injection::end_capture() {
  Phase expected = Phase::capturing;
  if (!phase_.compare_exchange_strong(expected, Phase::ending)) return;
  session_->end_capture();
  session_->switch_off();
  request(Ending::as_set);
}

void Injection::request(Ending ending) {
  Ending expected = Ending::none;
  ending_.compare_exchange_strong(expected, ending);
}

void Injection::finish_at_exit() {
  // exit() runs the program's own handlers after ours, and one of them may call _exit().
  const Nanos patience = exiting_.exchange(true) ? patience_at_exit : longest_wait_at_exit;
  request(Ending::exit);
  poll_for(patience, [&] { return phase_ == Phase::finished; });
}

void Injection::seal_before_exec() {
  ++execs_under_way_;
  poll_for(longest_wait_at_exit, [&] { return sealed_ || phase_ == Phase::finished; });
}

void Injection::resume_after_exec() {
  if (--execs_under_way_ == 0) poll_for(longest_wait_at_exit, [&] { return !sealed_; });
}

void Injection::supervise() {
  if (phase_ == Phase::finished) return;
  try {
    session_->collector().post(
        [thread = platform::thread_id()](store::Writer&, Translator& translator) { translator.ignore_thread(thread); });
    finish(await_ending());
  } catch (const std::exception& error) {
    report_trouble(fmt::format("Recording stopped, and the program ran on: {}.", error.what()));
  }
  phase_ = Phase::finished;
}

Injection::Ending Injection::await_ending() {
  const CaptureOptions& capture = settings_.capture;
  const auto must_begin = [&] {
    return capture.trigger == Trigger::none && phase_ == Phase::waiting && delay_has_passed();
  };
  const auto must_end = [&] {
    return phase_ == Phase::capturing && capture.duration &&
           platform::steady_time() - capture_began_ >= *capture.duration;
  };
  const auto is_called_for = [&] { return ending_ != Ending::none || execs_under_way_ > 0; };
  for (Nanos last_saved = platform::steady_time();;) {
    poll_for(last_saved + saving_period - platform::steady_time(),
             [&] { return is_called_for() || must_begin() || must_end(); });
    last_saved = platform::steady_time();
    if (ending_ != Ending::none) return ending_;
    if (!outlet_.is_wanted()) return Ending::abandoned;
    if (must_end()) return Ending::as_set;
    if (must_begin()) begin_capture();
    if (execs_under_way_ > 0) wait_out_exec();
    Sightings seen;
    session_->collector().save([&](auto& writer, auto& translator) {
      report_sightings(writer, translator);
      seen = translator.sightings();
    });
    time_a_stretch(seen);
    if (driver_ready_) describe_gpus();
  }
}

void Injection::time_a_stretch(const Sightings& seen) {
  const CaptureOptions& capture = settings_.capture;
  if (!python_ || capture.every_step || capture.trigger != Trigger::none || phase_ != Phase::capturing ||
      !session_->can_suspend() || seen.submitting_threads.empty())
    return;
  const bool off =
      stretch_timer_.wants_records_off(platform::steady_time(), platform::process_cpu_time(process_).value_or(0), seen);
  if (std::exchange(in_stretch_, off) == off) return;
  session_->watch(PythonLines::wanted_for, !off);
  if (stacks_) stacks_->watch(*session_, !off);
  session_->suspend_gpu_records(off, *seen.submitting_threads.begin());
}

void Injection::describe_gpus() {
  if (std::exchange(gpus_described_, true)) return;
  for (int device = driver_->device_count().value_or(0); device-- > 0;) {
    session_->collector().post([gpu = driver_->describe(device)](store::Writer& writer) { writer.add(gpu); });
  }
}

// A program that is about to end is never kept waiting long.
void Injection::drain(Nanos patience) {
  const Nanos start = platform::steady_time();
  session_->collector().drain([&] {
    const bool is_awaited = exiting_ || execs_under_way_ > 0;
    return platform::steady_time() - start < (is_awaited ? patience_at_exit : patience);
  });
  describe_gpus();
}

// If the exec succeeds, this thread ends here.
void Injection::wait_out_exec() {
  session_->cut_open_ranges();
  drain(patience_at_exit);
  session_->collector().seal([this](auto& writer, auto& translator) { report_last_sightings(writer, translator); });
  notify(NoticeKind::finished, 0);
  sealed_ = true;
  poll_for(longest_wait_at_exit, [&] { return execs_under_way_ == 0; });
  session_->collector().resume();
  notify(NoticeKind::resumed, 0);
  sealed_ = false;
}

void Injection::finish(Ending ending) {
  Collector& collector = session_->collector();
  const bool was_capturing = phase_.exchange(Phase::ending) == Phase::capturing;
  // A second client can take CUPTI's buffers without a word. Then this call's record never reaches us.
  const Nanos probed_at = session_->cupti().now();
  const bool probed = was_capturing && !collector.cupti_failed() && driver_->device_count();
  session_->end_capture();
  if (was_capturing && ending != Ending::exit) session_->switch_off();
  if (ending != Ending::exit) heap_.stop();

  drain(ending == Ending::as_set ? patience_while_running : patience_at_exit);
  collector.close([&](store::Writer& writer, const Translator& translator) {
    report_last_sightings(writer, translator);
    if (!probed || translator.sightings().last_ignored_call >= probed_at) return;
    collector.report_loss(writer,
                          "was not recorded to its end: another profiler in it took CUPTI over. Turn off the "
                          "program's own profiling (torch.profiler, jax.profiler) while tracing.");
  });
  notify(NoticeKind::finished, ending == Ending::as_set ? 1 : 0);
}

void Injection::report_sightings(store::Writer& writer, const Translator& translator) {
  if (python_) python_->write(writer);
  const Sightings& seen = translator.sightings();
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
    writer.add(ReadingRecord{now, now, bytes, process_, device, Metric::gpu_memory_allocated});
  }
}

void Injection::report_last_sightings(store::Writer& writer, const Translator& translator) {
  report_sightings(writer, translator);
  const Sightings& seen = translator.sightings();
  if (seen.launches > 0)
    notify(NoticeKind::launches, static_cast<std::int64_t>(100 * seen.driver_launches / seen.launches));
}

void Injection::notify(NoticeKind kind, std::int64_t number, std::string_view text) const {
  send_notice(outlet_.notices(), kind, number, text);
}

void Injection::report_trouble(std::string_view warning) const {
  if (!send_notice(outlet_.notices(), NoticeKind::trouble, 0, warning)) {
    std::fputs(fmt::format("dispatchprobe: {}\n", warning).c_str(), stderr);
  }
}

}  // namespace dispatchprobe::record

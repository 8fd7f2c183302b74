#include <fmt/core.h>

#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <exception>
#include <utility>

#include "platform/clock.hpp"
#include "platform/guest.hpp"
#include "platform/system.hpp"
#include "platform/threads.hpp"
#include "record/inject/standby.hpp"

#ifdef _WIN32
#define DISPATCHPROBE_EXPORT __declspec(dllexport)
#else
#define DISPATCHPROBE_EXPORT [[gnu::visibility("default")]]
#endif

namespace dispatchprobe::record {
namespace {

// Neither is destroyed at exit: the program's threads keep calling into them meanwhile.
Published<Injection> current_injection;
Standby* standby = nullptr;
std::atomic<std::int64_t> host_process = 0;

// A child has none of our threads, and cannot use its parent's CUDA. One made by vfork even shares this memory.
bool is_host_process() { return host_process == platform::process_id(); }

template <void (Injection::*step)()>
void if_traced() {
  if (is_host_process()) current_injection.use([](Injection& current) { (current.*step)(); });
}

void close_standby() {
  if (standby != nullptr && is_host_process()) standby->close();
}

void finish_before_exit() {
  close_standby();
  if_traced<&Injection::finish_at_exit>();
}

// Handlers run in reverse, so after each call ours comes before those that CUPTI has registered by now.
void watch_for_the_end() {
  static bool watching = false;
  if (std::exchange(watching, true)) {
    std::atexit(finish_before_exit);
    return;
  }
  platform::before_program_ends({.exiting = finish_before_exit,
                                 .replacing = if_traced<&Injection::seal_before_exec>,
                                 .not_replaced = if_traced<&Injection::resume_after_exec>});
}

void start_tracing(const InjectionSettings& settings) {
  // A process that calls exec keeps its id, so the time is in the name too.
  const std::string part = fmt::format("process-{}-{}.dprobe", platform::process_id(), platform::steady_time());
  auto* started = new Injection(settings, {[settings] { return settings.notices_file(); }, settings.parts_folder / part,
                                           [settings] { return settings.is_permitted(); }});
  current_injection.publish(started);
  platform::start_guest_thread([started] { started->supervise(); }).detach();
  watch_for_the_end();
}

void start_standby() {
  standby = new Standby(current_injection, watch_for_the_end);
  std::atexit(close_standby);
  platform::after_fork_in_child([] {
    if (standby != nullptr) std::exchange(standby, nullptr)->leave_to_parent();
  });
}

void start_injection() {
  if (host_process.exchange(platform::process_id()) == platform::process_id()) return;
  const auto settings = InjectionSettings::from_environment();
  if (!settings) return start_standby();
  if (settings->is_permitted()) start_tracing(*settings);
}

}  // namespace

#ifdef FMT_HEADER_ONLY
// The components that are linked in call these, so they must not only be inlined.
[[gnu::used]] std::string (*const private_vformat)(fmt::string_view, fmt::format_args) = fmt::vformat;
[[gnu::used]] bool (*const private_is_printable)(std::uint32_t) = fmt::detail::is_printable;
#endif

// The driver calls this while it initializes. The program runs on, whatever happens here.
extern "C" DISPATCHPROBE_EXPORT int InitializeInjection() {
  try {
    start_injection();
  } catch (const std::exception& error) {
    std::fprintf(stderr, "dispatchprobe: this process is not traced: %s\n", error.what());
  }
  return 1;
}

// Each library that uses NVTX calls this, often long before CUDA starts.
extern "C" DISPATCHPROBE_EXPORT int InitializeInjectionNvtx2(NvtxExportTables export_table) {
  return attach_to_nvtx(export_table);
}

// Likewise for each of NVTX's extensions that a library uses.
extern "C" DISPATCHPROBE_EXPORT int InitializeInjectionNvtxExtension(const NvtxExtension* extension) {
  return attach_to_nvtx_extension(*extension);
}

}  // namespace dispatchprobe::record

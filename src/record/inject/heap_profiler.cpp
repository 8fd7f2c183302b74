#include "record/inject/heap_profiler.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "platform/clock.hpp"
#include "platform/shared_library.hpp"
#include "platform/system.hpp"
#include "record/notices.hpp"

namespace dispatchprobe::record {

void HeapProfiler::start(const InjectionSettings& settings) {
  if (settings.heap_profiler.empty()) return;
  // A stub leads heaptrack's hook back to itself, until the stack overflows.
  constexpr std::array hooked{"malloc", "calloc", "realloc", "free", "posix_memalign", "dlopen", "dlclose"};
  if (std::ranges::any_of(hooked, platform::is_linker_stub)) {
    send_notice(settings.notices_file(), NoticeKind::trouble, 0,
                "The host's heap was not recorded: heaptrack would crash this executable, which is not "
                "position-independent. Link it with -pie, or use conda's Python in place of Debian's or Ubuntu's.");
    return;
  }
  std::string error;
  // Were it loaded for heaptrack, it would throw with heaptrack's libunwind, also for the program's later libraries.
  platform::SharedLibrary::open("libstdc++.so.6", error);
  error = "it lacks heaptrack_inject";
  const auto library = platform::SharedLibrary::open(settings.heap_profiler.string(), error);
  const auto inject = library ? reinterpret_cast<void (*)(const char*)>(library->symbol("heaptrack_inject")) : nullptr;
  if (inject == nullptr) {
    send_notice(
        settings.notices_file(), NoticeKind::trouble, 0,
        fmt::format(
            "The host's heap was not recorded: {} did not load ({}). If it is damaged, install heaptrack again, from "
            "where the program's own libraries come.",
            settings.heap_profiler.string(), error));
    return;
  }
  const Nanos now = platform::steady_time();
  const auto log = settings.parts_folder / fmt::format(".heaptrack-{}-{}", platform::process_id(), now);
  inject(log.string().c_str());
  stop_ = reinterpret_cast<void (*)()>(library->symbol("heaptrack_stop"));
  send_notice(settings.notices_file(), NoticeKind::heap, now, log.string());
}

void HeapProfiler::stop() {
  if (const auto stop = stop_.exchange(nullptr)) stop();
}

}  // namespace dispatchprobe::record

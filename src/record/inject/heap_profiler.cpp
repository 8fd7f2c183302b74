#include "record/inject/heap_profiler.hpp"

#include <fmt/core.h>

#include "platform/clock.hpp"
#include "platform/shared_library.hpp"
#include "platform/system.hpp"
#include "record/notices.hpp"

namespace dispatchprobe::record {

void HeapProfiler::start(const InjectionSettings& settings) {
  if (settings.heap_profiler.empty()) return;
  std::string error = "it lacks heaptrack_inject";
  const auto library = platform::SharedLibrary::open(settings.heap_profiler.string(), error);
  const auto inject = library ? reinterpret_cast<void (*)(const char*)>(library->symbol("heaptrack_inject")) : nullptr;
  if (inject == nullptr) {
    send_notice(settings.notices_file(), NoticeKind::trouble, 0,
                fmt::format("The host's heap was not recorded: {} did not load ({}). Install heaptrack again, from "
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

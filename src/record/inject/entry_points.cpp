#include <fmt/core.h>

#include <atomic>
#include <cstdio>
#include <exception>

#include "platform/guest.hpp"
#include "platform/threads.hpp"
#include "record/inject/injection.hpp"

#ifdef _WIN32
#define DISPATCHPROBE_EXPORT __declspec(dllexport)
#else
#define DISPATCHPROBE_EXPORT [[gnu::visibility("default")]]
#endif

namespace dispatchprobe::record {
namespace {

// Never destroyed: the program's threads keep calling into it while the process exits.
std::atomic<Injection*> injection = nullptr;

// A child of vfork shares this memory, but is another process.
template <void (Injection::*step)()>
void if_traced() {
  if (Injection* current = injection; current != nullptr && current->is_of_this_process()) (current->*step)();
}

void start_injection() {
  const auto settings = InjectionSettings::from_environment();
  if (!settings || injection != nullptr || !settings->is_permitted()) return;
  injection = new Injection(*settings);
  // A child has none of our threads. It cannot use its parent's CUDA either, so it has nothing to record.
  platform::after_fork_in_child([] { injection = nullptr; });
  // Handlers run in reverse, so this one comes before those of the CUPTI that was just loaded.
  platform::before_program_ends({.exiting = if_traced<&Injection::finish_at_exit>,
                                 .replacing = if_traced<&Injection::seal_before_exec>,
                                 .not_replaced = if_traced<&Injection::resume_after_exec>});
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

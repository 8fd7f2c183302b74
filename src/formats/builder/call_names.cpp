#include "formats/builder/call_names.hpp"

#include <array>

namespace dispatchprobe {
namespace {

struct CallFamily {
  std::string_view stem;  // follows the API's prefix; a final * stands for any ending
  CallKind kind;
};

// The first match decides, so exceptions come before their family.
constexpr auto call_families = std::to_array<CallFamily>({
    {"LaunchHostFunc*", CallKind::host_function},
    {"StreamAddCallback", CallKind::host_function},
    {"Launch*", CallKind::launch},
    {"ExtLaunch*", CallKind::launch},
    {"ModuleLaunch*", CallKind::launch},
    {"ExtModuleLaunch*", CallKind::launch},
    {"HccModuleLaunch*", CallKind::launch},
    {"DrvLaunch*", CallKind::launch},
    {"Memcpy*", CallKind::copy_blocking},
    {"DrvMemcpy*", CallKind::copy_blocking},
    {"MemPrefetch*", CallKind::copy_async},
    {"Memset*", CallKind::memset},
    {"GraphLaunch", CallKind::graph_launch},
    {"StreamBeginCapture*", CallKind::graph_capture},
    {"StreamEndCapture", CallKind::graph_capture},
    {"GraphInstantiate*", CallKind::graph_instantiate},
    {"GraphExecUpdate", CallKind::graph_update},
    {"EventRecord*", CallKind::event_record},
    {"StreamWaitEvent", CallKind::stream_wait},
    {"EventSynchronize", CallKind::event_sync},
    {"StreamSynchronize", CallKind::stream_sync},
    {"DeviceSynchronize", CallKind::device_sync},
    {"ThreadSynchronize", CallKind::device_sync},
    {"CtxSynchronize", CallKind::device_sync},
    {"StreamQuery", CallKind::query},
    {"EventQuery", CallKind::query},
    {"MallocAsync", CallKind::pool_allocate},
    {"MallocFromPoolAsync", CallKind::pool_allocate},
    {"MemAllocAsync", CallKind::pool_allocate},
    {"MemAllocFromPoolAsync", CallKind::pool_allocate},
    {"FreeAsync", CallKind::pool_release},
    {"MemFreeAsync", CallKind::pool_release},
    {"Malloc*", CallKind::allocate},
    {"ExtMalloc*", CallKind::allocate},
    {"MemAlloc*", CallKind::allocate},
    {"MemCreate", CallKind::allocate},
    {"MemMap", CallKind::allocate},
    {"MemSetAccess", CallKind::allocate},
    {"MemHostAlloc", CallKind::allocate},
    {"MemHostRegister", CallKind::allocate},
    {"HostAlloc", CallKind::allocate},
    {"HostMalloc", CallKind::allocate},
    {"HostRegister", CallKind::allocate},
    {"ArrayCreate", CallKind::allocate},
    {"Array3DCreate", CallKind::allocate},
    {"Free*", CallKind::release},
    {"MemFree*", CallKind::release},
    {"MemRelease", CallKind::release},
    {"MemUnmap", CallKind::release},
    {"MemHostUnregister", CallKind::release},
    {"HostFree", CallKind::release},
    {"HostUnregister", CallKind::release},
    {"ArrayDestroy", CallKind::release},
    {"ModuleLoad*", CallKind::load_module},
    {"LibraryLoad*", CallKind::load_module},
    {"FuncLoad", CallKind::load_module},
    {"Init", CallKind::create_context},
    {"InitDevice", CallKind::create_context},
    {"CtxCreate", CallKind::create_context},
    {"DevicePrimaryCtxRetain", CallKind::create_context},
});

bool is_name_suffix(std::string_view suffix) {
  if (suffix == "ptsz" || suffix == "ptds" || suffix == "spt") return true;
  return suffix.size() > 1 && suffix.front() == 'v' &&
         suffix.find_first_not_of("0123456789", 1) == std::string_view::npos;
}

std::string_view without_api_prefix(std::string_view name) {
  for (const std::string_view prefix : {"cuda", "cu", "hip"}) {
    if (name.starts_with(prefix)) return name.substr(prefix.size());
  }
  return {};
}

bool in_family(std::string_view stem, const CallFamily& family) {
  if (!family.stem.ends_with('*')) return stem == family.stem;
  return stem.starts_with(family.stem.substr(0, family.stem.size() - 1));
}

}  // namespace

std::string_view plain_call_name(std::string_view name) {
  for (auto last = name.rfind('_'); last != std::string_view::npos; last = name.rfind('_')) {
    if (!is_name_suffix(name.substr(last + 1))) break;
    name = name.substr(0, last);
  }
  return name;
}

CallKind call_kind(std::string_view plain_name) {
  const std::string_view stem = without_api_prefix(plain_name);
  for (const CallFamily& family : call_families) {
    if (!in_family(stem, family)) continue;
    return family.kind == CallKind::copy_blocking && stem.ends_with("Async") ? CallKind::copy_async : family.kind;
  }
  if (stem.starts_with("GraphExec") && stem.find("NodeSet") != std::string_view::npos) return CallKind::graph_update;
  return CallKind::other;
}

}  // namespace dispatchprobe

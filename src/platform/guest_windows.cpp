#include <atomic>

#include "platform/guest.hpp"
#include "platform/win32.hpp"

namespace dispatchprobe::platform {
namespace {

using ExitFunction = void NTAPI(LONG status);

ExitFunction* system_exit = nullptr;
std::atomic<void (*)()> exit_handler = nullptr;

void NTAPI exit_after_handler(LONG status) {
  if (const auto handler = exit_handler.exchange(nullptr)) handler();
  system_exit(status);
}

// Changes the entries of a module's import table that point at one function.
void redirect_imports(HMODULE module, void* from, void* to) {
  auto* const image = reinterpret_cast<std::byte*>(module);
  const auto& headers =
      *reinterpret_cast<IMAGE_NT_HEADERS*>(image + reinterpret_cast<IMAGE_DOS_HEADER*>(image)->e_lfanew);
  const DWORD imports = headers.OptionalHeader.DataDirectory[IMAGE_DIRECTORY_ENTRY_IMPORT].VirtualAddress;
  if (imports == 0) return;
  for (auto* library = reinterpret_cast<IMAGE_IMPORT_DESCRIPTOR*>(image + imports); library->Name != 0; ++library) {
    for (auto* entry = reinterpret_cast<void**>(image + library->FirstThunk); *entry != nullptr; ++entry) {
      DWORD protection = 0;
      if (*entry != from || VirtualProtect(entry, sizeof *entry, PAGE_READWRITE, &protection) == 0) continue;
      *entry = to;
      VirtualProtect(entry, sizeof *entry, protection, &protection);
    }
  }
}

}  // namespace

// A library's atexit handlers run only after every other thread has been killed. Every orderly exit, Ctrl-C's too,
// passes through RtlExitUserProcess before that, by way of these two libraries' imports.
void before_program_ends(const EndHandlers& handlers) {
  HMODULE ours = nullptr;
  GetModuleHandleExW(GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS | GET_MODULE_HANDLE_EX_FLAG_PIN,
                     reinterpret_cast<const wchar_t*>(&exit_handler), &ours);
  exit_handler = handlers.exiting;
  system_exit = system_function<ExitFunction>(L"ntdll.dll", "RtlExitUserProcess");
  for (const wchar_t* name : {L"kernel32.dll", L"kernelbase.dll"}) {
    if (const HMODULE module = GetModuleHandleW(name))
      redirect_imports(module, reinterpret_cast<void*>(system_exit), reinterpret_cast<void*>(&exit_after_handler));
  }
}

bool is_mapped(const void* address) {
  MEMORY_BASIC_INFORMATION region{};
  return VirtualQuery(address, &region, sizeof region) != 0 && region.State == MEM_COMMIT;
}

}  // namespace dispatchprobe::platform

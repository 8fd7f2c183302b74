#pragma once

#include "platform/win32.hpp"
// This needs windows.h first.
#include <dbghelp.h>

namespace dispatchprobe::platform {

// Windows' reader of symbols and stacks. It serves one thread at a time.
struct DebugHelp {
#define DISPATCHPROBE_FIND(name) decltype(&::name) name = system_function<decltype(::name)>(L"dbghelp.dll", #name)
  DISPATCHPROBE_FIND(StackWalk64);
  DISPATCHPROBE_FIND(SymCleanup);
  DISPATCHPROBE_FIND(SymFromAddrW);
  DISPATCHPROBE_FIND(SymFunctionTableAccess64);
  DISPATCHPROBE_FIND(SymGetLineFromAddrW64);
  DISPATCHPROBE_FIND(SymGetModuleBase64);
  DISPATCHPROBE_FIND(SymInitializeW);
  DISPATCHPROBE_FIND(SymLoadModuleExW);
  DISPATCHPROBE_FIND(SymSetOptions);
#undef DISPATCHPROBE_FIND

  // Debug information is looked for in this folder. With no folder given, _NT_SYMBOL_PATH could name a server.
  bool begin(HANDLE session, const std::filesystem::path& folder) const {
    if (SymSetOptions == nullptr) return false;
    SymSetOptions(SYMOPT_UNDNAME | SYMOPT_LOAD_LINES | SYMOPT_DEFERRED_LOADS | SYMOPT_FAIL_CRITICAL_ERRORS |
                  SYMOPT_NO_PROMPTS);
    return SymInitializeW(session, folder.c_str(), FALSE) != 0;
  }
};

inline const DebugHelp& debug_help() {
  static const DebugHelp functions;
  return functions;
}

}  // namespace dispatchprobe::platform

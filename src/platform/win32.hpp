#pragma once

#include <windows.h>

#include <filesystem>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "base/units.hpp"
#include "platform/folders.hpp"

// What the *_windows.cpp files share. Our text is UTF-8, and Windows is always spoken to in UTF-16: the injected
// library cannot choose its process's code page.
namespace dispatchprobe::platform {

std::wstring wide(std::string_view text);
std::string narrow(std::wstring_view text);

std::string error_text(DWORD error = GetLastError());  // with no full stop

struct HandleCloser {
  void operator()(HANDLE handle) const { CloseHandle(handle); }
};
using Handle = std::unique_ptr<void, HandleCloser>;

// Null for either of Windows' two ways of saying that there is no handle.
inline Handle owned(HANDLE handle) { return Handle(handle == INVALID_HANDLE_VALUE ? nullptr : handle); }

DWORD whole_milliseconds(Nanos time);  // rounded up

// With forward slashes, as recordings have them.
std::string file_of_module(HMODULE module, HANDLE process = GetCurrentProcess());
HMODULE module_at(const void* address);  // null for generated code
std::vector<HMODULE> loaded_modules();

// The absolute ones: any other would depend on the current folder.
Folders folders_on_path();

// A function of a library in System32, or null. Importing it instead would let a file beside the program, as in a
// Downloads folder, stand in for the library.
template <typename Function>
Function* system_function(const wchar_t* library, const char* name) {
  const HMODULE module = LoadLibraryExW(library, nullptr, LOAD_LIBRARY_SEARCH_SYSTEM32);
  return module ? reinterpret_cast<Function*>(reinterpret_cast<void*>(GetProcAddress(module, name))) : nullptr;
}

// For a new file or folder that only this user, and the system, may open.
SECURITY_ATTRIBUTES* private_to_user();

// The console's code page and modes are shared with other programs, and outlast ours.
void give_console_back();

}  // namespace dispatchprobe::platform

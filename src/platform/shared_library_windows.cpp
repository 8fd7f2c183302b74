#include <fmt/core.h>

#include <algorithm>

#include "platform/shared_library.hpp"
#include "platform/win32.hpp"

namespace dispatchprobe::platform {
namespace {

// Its own imports are looked for beside it and in System32. A damaged file must not raise a dialog.
HMODULE load_file(const std::filesystem::path& file, DWORD& error) {
  DWORD mode = 0;
  SetThreadErrorMode(SEM_FAILCRITICALERRORS, &mode);
  std::error_code ignored;
  const HMODULE module = LoadLibraryExW(std::filesystem::absolute(file, ignored).make_preferred().c_str(), nullptr,
                                        LOAD_LIBRARY_SEARCH_DLL_LOAD_DIR | LOAD_LIBRARY_SEARCH_SYSTEM32);
  error = GetLastError();
  SetThreadErrorMode(mode, nullptr);
  return module;
}

// Older drivers keep NVML beside nvidia-smi.
Folders library_folders() {
  std::wstring system(MAX_PATH, L'\0');
  system.resize(GetSystemDirectoryW(system.data(), MAX_PATH));
  Folders folders{system};
  if (const auto programs = folder_named_by("ProgramW6432")) folders.push_back(*programs / "NVIDIA Corporation/NVSMI");
  for (const auto& folder : folders_on_path()) folders.push_back(folder);
  return folders;
}

}  // namespace

std::optional<SharedLibrary> SharedLibrary::open(const std::string& name, std::string& error) {
  std::filesystem::path file = wide(name);
  if (!file.has_parent_path()) {
    if (const auto loaded = already_loaded(name)) return loaded;
    const Folders folders = library_folders();
    const auto holder = std::ranges::find_if(folders, [&](const auto& folder) {
      return GetFileAttributesW((folder / file).c_str()) != INVALID_FILE_ATTRIBUTES;
    });
    if (holder == folders.end()) {
      error = fmt::format("{} is neither in System32 nor on PATH", name);
      return std::nullopt;
    }
    file = *holder / file;
  }
  DWORD code = 0;
  if (const HMODULE module = load_file(file, code)) return SharedLibrary(module);
  error = fmt::format("{}: {}", narrow(file.native()), error_text(code));
  return std::nullopt;
}

std::optional<SharedLibrary> SharedLibrary::already_loaded(const std::string& name) {
  HMODULE module = nullptr;
  if (GetModuleHandleExW(GET_MODULE_HANDLE_EX_FLAG_PIN, wide(name).c_str(), &module) == 0) return std::nullopt;
  return SharedLibrary(module);
}

void* SharedLibrary::symbol(const char* name) const {
  return reinterpret_cast<void*>(GetProcAddress(static_cast<HMODULE>(handle_), name));
}

std::filesystem::path SharedLibrary::path() const {
  return std::filesystem::path(wide(file_of_module(static_cast<HMODULE>(handle_)))).make_preferred();
}

bool is_linker_stub(const char* /*function*/) { return false; }

const char* cuda_driver_library_name() { return "nvcuda.dll"; }

const char* nvml_library_name() { return "nvml.dll"; }

}  // namespace dispatchprobe::platform

#pragma once

#ifdef _WIN32
#include <windows.h>
#else
#include <dlfcn.h>
#include <unistd.h>

#include <csignal>
#endif

#include <cstdint>
#include <cstdlib>
#include <filesystem>
#include <optional>
#include <string>

// What the stand-ins ask of the system. They stand for others' code, so they use none of src/platform.
namespace dispatchprobe::stand_in {

#ifdef _WIN32

inline constexpr const char* cupti_file_name = "cupti64_2025.3.1.dll";
inline constexpr const char* cupti_12_file_name = "cupti64_2025.2.1.dll";

inline void* load_library(const std::filesystem::path& file) { return LoadLibraryW(file.c_str()); }
inline void* loaded_library(const char* name) { return GetModuleHandleA(name); }
inline void* address_in(void* library, const char* name) {
  return reinterpret_cast<void*>(GetProcAddress(static_cast<HMODULE>(library), name));
}
inline std::uint32_t this_process() { return GetCurrentProcessId(); }
inline std::uint32_t this_thread() { return GetCurrentThreadId(); }
inline void die_at_once() { TerminateProcess(GetCurrentProcess(), 137); }

#else

inline constexpr const char* cupti_file_name = "libcupti.so.13";
inline constexpr const char* cupti_12_file_name = "libcupti.so.12";

inline void* load_library(const std::filesystem::path& file) { return dlopen(file.c_str(), RTLD_NOW); }
inline void* loaded_library(const char* name) { return dlopen(name, RTLD_LAZY | RTLD_NOLOAD); }
inline void* address_in(void* library, const char* name) { return dlsym(library, name); }
inline std::uint32_t this_process() { return static_cast<std::uint32_t>(getpid()); }
inline std::uint32_t this_thread() { return static_cast<std::uint32_t>(gettid()); }
inline void die_at_once() { std::raise(SIGKILL); }

#endif

// Empty if it is unset.
inline std::string variable(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

inline std::optional<std::uint64_t> number_in_variable(const char* name) {
  const std::string text = variable(name);
  return text.empty() ? std::nullopt : std::optional<std::uint64_t>(std::stoull(text, nullptr, 0));
}

}  // namespace dispatchprobe::stand_in

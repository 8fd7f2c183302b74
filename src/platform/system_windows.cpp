#include <array>

#include "base/text.hpp"
#include "platform/system.hpp"
#include "platform/win32.hpp"

namespace dispatchprobe::platform {
namespace {

std::string processor_name() {
  std::array<wchar_t, 256> name{};
  DWORD bytes = sizeof name;
  RegGetValueW(HKEY_LOCAL_MACHINE, LR"(HARDWARE\DESCRIPTION\System\CentralProcessor\0)", L"ProcessorNameString",
               RRF_RT_REG_SZ, nullptr, name.data(), &bytes);
  return printable(trimmed(narrow(name.data())));
}

}  // namespace

// Not getenv: each C runtime in a process has its own copy of the environment.
std::optional<std::string> environment_variable(const std::string& name) {
  const std::wstring key = wide(name);
  std::wstring value(GetEnvironmentVariableW(key.c_str(), nullptr, 0), L'\0');
  if (value.empty()) return std::nullopt;
  value.resize(GetEnvironmentVariableW(key.c_str(), value.data(), static_cast<DWORD>(value.size())));
  return narrow(value);
}

void unset_environment_variable(const std::string& name) { SetEnvironmentVariableW(wide(name).c_str(), nullptr); }

void set_environment_variable(const std::string& name, const std::string& value) {
  SetEnvironmentVariableW(wide(name).c_str(), wide(value).c_str());
}

std::filesystem::path executable_path() {
  return std::filesystem::path(wide(file_of_module(nullptr))).make_preferred();
}

std::int64_t process_id() { return GetCurrentProcessId(); }

std::optional<std::filesystem::path> cache_folder() {
  const auto local = folder_named_by("LOCALAPPDATA");
  if (local && local->is_absolute()) return *local / "dispatchprobe";
  return std::nullopt;
}

std::optional<std::uint64_t> available_memory() {
  MEMORYSTATUSEX memory{.dwLength = sizeof memory};
  if (GlobalMemoryStatusEx(&memory) == 0) return std::nullopt;
  return memory.ullAvailPhys;
}

// Each GPU has its own driver model, which NVML tells, as it does the driver's version.
Machine describe_system() { return {.os = "Windows", .cpu = processor_name()}; }

}  // namespace dispatchprobe::platform

#include "platform/win32.hpp"
// These need windows.h first.
#include <fmt/core.h>
#include <psapi.h>
#include <sddl.h>

#include <algorithm>
#include <array>
#include <sstream>

#include "platform/system.hpp"

namespace dispatchprobe::platform {
namespace {

PSECURITY_DESCRIPTOR descriptor_for_user() {
  HANDLE opened = nullptr;
  if (OpenProcessToken(GetCurrentProcess(), TOKEN_QUERY, &opened) == 0) return nullptr;
  const Handle token(opened);
  struct {
    TOKEN_USER user;
    std::array<char, SECURITY_MAX_SID_SIZE> room;
  } answer{};
  DWORD size = 0;
  wchar_t* user = nullptr;
  if (GetTokenInformation(opened, TokenUser, &answer, sizeof answer, &size) == 0 ||
      ConvertSidToStringSidW(answer.user.User.Sid, &user) == 0) {
    return nullptr;
  }
  // By name, since what an elevated process makes is owned by the administrators.
  const std::wstring rules = L"D:P(A;OICI;FA;;;SY)(A;OICI;FA;;;" + std::wstring(user) + L")";
  LocalFree(user);
  PSECURITY_DESCRIPTOR descriptor = nullptr;
  ConvertStringSecurityDescriptorToSecurityDescriptorW(rules.c_str(), SDDL_REVISION_1, &descriptor, nullptr);
  return descriptor;
}

}  // namespace

std::wstring wide(std::string_view text) {
  std::wstring result(text.size(), L'\0');
  const int size = static_cast<int>(text.size());
  result.resize(static_cast<std::size_t>(MultiByteToWideChar(CP_UTF8, 0, text.data(), size, result.data(), size)));
  return result;
}

std::string narrow(std::wstring_view text) {
  std::string result(3 * text.size(), '\0');
  const int size = static_cast<int>(text.size());
  result.resize(static_cast<std::size_t>(
      WideCharToMultiByte(CP_UTF8, 0, text.data(), size, result.data(), 3 * size, nullptr, nullptr)));
  return result;
}

std::string error_text(DWORD error) {
  std::array<wchar_t, 512> text{};
  constexpr DWORD flags = FORMAT_MESSAGE_FROM_SYSTEM | FORMAT_MESSAGE_IGNORE_INSERTS | FORMAT_MESSAGE_MAX_WIDTH_MASK;
  std::string message =
      narrow({text.data(), FormatMessageW(flags, nullptr, error, 0, text.data(), DWORD{text.size()}, nullptr)});
  message.erase(message.find_last_not_of(". \r\n") + 1);
  return message.empty() ? fmt::format("error {}", error) : message;
}

DWORD whole_milliseconds(Nanos time) {
  const Nanos rounded = time / millisecond + (time % millisecond > 0 ? 1 : 0);
  return static_cast<DWORD>(std::clamp<Nanos>(rounded, 0, INFINITE - 1));
}

std::string file_of_module(HMODULE module, HANDLE process) {
  constexpr DWORD longest_path = 32768;
  std::wstring name(longest_path, L'\0');
  name.resize(process == GetCurrentProcess() ? GetModuleFileNameW(module, name.data(), longest_path)
                                             : GetModuleFileNameExW(process, module, name.data(), longest_path));
  if (!name.starts_with(LR"(\\?\)")) std::ranges::replace(name, L'\\', L'/');
  return narrow(name);
}

HMODULE module_at(const void* address) {
  HMODULE module = nullptr;
  GetModuleHandleExW(GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS | GET_MODULE_HANDLE_EX_FLAG_UNCHANGED_REFCOUNT,
                     static_cast<const wchar_t*>(address), &module);
  return module;
}

std::vector<HMODULE> loaded_modules() {
  constexpr DWORD most_modules = 4096;
  std::vector<HMODULE> modules(most_modules);
  DWORD bytes = 0;
  EnumProcessModules(GetCurrentProcess(), modules.data(), most_modules * DWORD{sizeof(HMODULE)}, &bytes);
  modules.resize(std::min<std::size_t>(most_modules, bytes / sizeof(HMODULE)));
  return modules;
}

Folders folders_on_path() {
  Folders folders;
  std::istringstream list(environment_variable("PATH").value_or(""));
  for (std::string entry; std::getline(list, entry, ';');) {
    std::erase(entry, '"');
    const std::filesystem::path folder = wide(entry);
    if (folder.is_absolute() || entry.starts_with(R"(\\)")) folders.push_back(folder);
  }
  return folders;
}

SECURITY_ATTRIBUTES* private_to_user() {
  static SECURITY_ATTRIBUTES attributes{sizeof attributes, descriptor_for_user(), FALSE};
  return &attributes;
}

}  // namespace dispatchprobe::platform

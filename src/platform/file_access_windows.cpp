#include <array>

#include "platform/file_access.hpp"
#include "platform/win32.hpp"

namespace dispatchprobe::platform {
namespace {

Refusal refusal_unless(bool succeeded) { return succeeded ? Refusal() : error_text(); }

}  // namespace

std::filesystem::path system_temporary_folder() {
  std::array<wchar_t, MAX_PATH + 2> name{};
  GetTempPathW(DWORD{name.size()}, name.data());
  return name.data();
}

bool is_special(const std::filesystem::path& path) {
  std::error_code ignored;
  return std::filesystem::absolute(path, ignored).native().starts_with(LR"(\\.\)");
}

// A file that another program holds open, as a spreadsheet does, cannot be replaced. Opening a pipe would use it up.
Refusal why_not_writable(const std::filesystem::path& file) {
  if (is_special(file)) return std::nullopt;
  if (file.filename().native().find_first_of(L"<>:\"|?*") != std::wstring::npos) return error_text(ERROR_INVALID_NAME);
  const Handle opened =
      owned(CreateFileW(file.c_str(), GENERIC_WRITE | DELETE, FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE,
                        nullptr, OPEN_EXISTING, 0, nullptr));
  return refusal_unless(opened || GetLastError() == ERROR_FILE_NOT_FOUND);
}

Refusal create_private_folder(const std::filesystem::path& folder) {
  return refusal_unless(CreateDirectoryW(folder.c_str(), private_to_user()) != 0);
}

Refusal create_new_file(const std::filesystem::path& file, Readers readers) {
  const Handle made =
      owned(CreateFileW(file.c_str(), GENERIC_WRITE, 0, readers == Readers::owner ? private_to_user() : nullptr,
                        CREATE_NEW, FILE_ATTRIBUTE_NORMAL, nullptr));
  return refusal_unless(made != nullptr);
}

// Virus scanners and the indexer hold a new file open for a moment.
Refusal move_over(const std::filesystem::path& from, const std::filesystem::path& to) {
  constexpr DWORD longest_pause_ms = 512;
  for (DWORD pause_ms = 1; MoveFileExW(from.c_str(), to.c_str(), MOVEFILE_REPLACE_EXISTING) == 0; pause_ms *= 2) {
    const DWORD error = GetLastError();
    const bool is_held = error == ERROR_SHARING_VIOLATION || error == ERROR_ACCESS_DENIED;
    if (!is_held || pause_ms > longest_pause_ms) return error_text(error);
    ::Sleep(pause_ms);
  }
  return std::nullopt;
}

}  // namespace dispatchprobe::platform

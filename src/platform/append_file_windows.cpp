#include <fmt/core.h>

#include <algorithm>

#include "base/error.hpp"
#include "platform/append_file.hpp"
#include "platform/win32.hpp"

namespace dispatchprobe::platform {
namespace {

[[noreturn]] void refuse_append(const std::filesystem::path& path) {
  const std::string reason = error_text();
  throw BadInput(fmt::format("cannot write {}: {}. Make room, or choose another path.", path.string(), reason));
}

// With the right to append alone, each write lands whole at the end, whoever else is writing.
std::intptr_t open_for_append(const std::filesystem::path& path) {
  const HANDLE file =
      CreateFileW(path.c_str(), FILE_APPEND_DATA, FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE,
                  private_to_user(), OPEN_ALWAYS, FILE_ATTRIBUTE_NORMAL, nullptr);
  if (file == INVALID_HANDLE_VALUE) refuse_append(path);
  return reinterpret_cast<std::intptr_t>(file);
}

}  // namespace

AppendFile::AppendFile(const std::filesystem::path& path) : path_(path), handle_(open_for_append(path)) {}

AppendFile::~AppendFile() { CloseHandle(reinterpret_cast<HANDLE>(handle_)); }

void AppendFile::append(std::string_view bytes) {
  for (DWORD written = 0; !bytes.empty(); bytes.remove_prefix(written)) {
    const auto size = static_cast<DWORD>(std::min<std::size_t>(bytes.size(), gibibyte));
    if (WriteFile(reinterpret_cast<HANDLE>(handle_), bytes.data(), size, &written, nullptr) == 0) refuse_append(path_);
  }
}

}  // namespace dispatchprobe::platform

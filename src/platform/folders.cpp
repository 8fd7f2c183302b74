#include "platform/folders.hpp"

#include <algorithm>

#include "platform/system.hpp"

namespace dispatchprobe::platform {

Folders entries_starting(const std::filesystem::path& folder, std::string_view prefix) {
  const auto start = std::filesystem::path(prefix).native();
  Folders found;
  std::error_code error;
  for (std::filesystem::directory_iterator entry(folder, error), end; !error && entry != end; entry.increment(error)) {
    if (entry->path().filename().native().starts_with(start)) found.push_back(entry->path());
  }
  std::ranges::sort(found, std::greater());
  return found;
}

std::optional<std::filesystem::path> folder_named_by(const char* variable) {
  std::string value = environment_variable(variable).value_or("");
  if (value.empty()) return std::nullopt;
  return value;
}

}  // namespace dispatchprobe::platform

#pragma once

#include <filesystem>
#include <optional>
#include <string_view>
#include <vector>

// For finding what others have installed.
namespace dispatchprobe::platform {

using Folders = std::vector<std::filesystem::path>;

// Last in name order first, which puts newer versions ahead.
Folders entries_starting(const std::filesystem::path& folder, std::string_view prefix);

std::optional<std::filesystem::path> folder_named_by(const char* variable);

}  // namespace dispatchprobe::platform

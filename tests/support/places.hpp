#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

namespace dispatchprobe::test {

std::filesystem::path source_root();
std::filesystem::path fixture(std::string_view name);

// The folder of public traces that DISPATCHPROBE_CORPUS names. Tests that need it skip when it is unset.
std::optional<std::filesystem::path> corpus();

std::string read_file(const std::filesystem::path& path);
void write_file(const std::filesystem::path& path, std::string_view contents);

}  // namespace dispatchprobe::test

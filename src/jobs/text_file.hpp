#pragma once

#include <filesystem>
#include <string>

namespace dispatchprobe::jobs {

// A file's text as UTF-8, however it was saved. Reading stops soon after `most_bytes`, for the caller to refuse.
std::string read_text_file(const std::filesystem::path& path, std::size_t most_bytes);

}  // namespace dispatchprobe::jobs

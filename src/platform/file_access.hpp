#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "platform/files.hpp"

// The half of files.hpp that each system does in its own way.
namespace dispatchprobe::platform {

// The system's reason, or nothing if all went well.
using Refusal = std::optional<std::string>;

std::filesystem::path system_temporary_folder();

// Devices and pipes, such as /dev/stdout and NUL, must be written to and never replaced.
bool is_special(const std::filesystem::path& path);

Refusal why_not_writable(const std::filesystem::path& file);  // one that is absent passes

// These two refuse a name that is taken.
Refusal create_private_folder(const std::filesystem::path& folder);
Refusal create_new_file(const std::filesystem::path& file, Readers readers);

Refusal move_over(const std::filesystem::path& from, const std::filesystem::path& to);

}  // namespace dispatchprobe::platform

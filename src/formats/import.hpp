#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "formats/input_file.hpp"
#include "model/trace.hpp"

namespace dispatchprobe::formats {

// Reads another profiler's file, recognised by its content and compressed or not (docs/formats.md). One that is cut
// short gives what is whole, with a warning and `complete` false. Throws BadInput, which names the format if it can.
Trace import_trace(const std::filesystem::path& path);

// Whether a file that lies in a folder of traces is one of them, and not a log, a report or a configuration.
bool looks_like_trace(InputFile& file);

// These go by a file's start alone. The first gives what to say after the name of one in a format that is not read.
std::optional<std::string> foreign_format_of(const std::filesystem::path& path);
std::optional<int> stated_rank(const std::filesystem::path& path);

}  // namespace dispatchprobe::formats

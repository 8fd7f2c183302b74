#pragma once

#include <filesystem>

#include "model/trace.hpp"

namespace dispatchprobe::formats {

// Reads another profiler's file, recognised by its content and gzipped or not (docs/formats.md). One that is cut
// short gives what is whole, with a warning and `complete` false. Throws BadInput, which names the format if it can.
Trace import_trace(const std::filesystem::path& path);

// Whether a file that lies in a folder of traces is one of them, and not a log, a report or a configuration.
bool looks_like_trace(const std::filesystem::path& path);

}  // namespace dispatchprobe::formats

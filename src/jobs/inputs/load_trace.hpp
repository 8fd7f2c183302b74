#pragma once

#include <filesystem>

#include "model/trace.hpp"

// These throw BadInput.
namespace dispatchprobe::jobs {

struct TraceFile {
  std::filesystem::path path;  // a regular file
  std::filesystem::path name;  // as the user knows it, which differs for a pipe or a file in an archive
};

// Reads a .dprobe recording or another profiler's file, whichever its content shows it to be.
Trace load_trace(const TraceFile& file);

bool is_trace(const std::filesystem::path& path);  // and not a log, a report or a configuration

}  // namespace dispatchprobe::jobs

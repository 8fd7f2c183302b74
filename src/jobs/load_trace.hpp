#pragma once

#include <filesystem>
#include <span>
#include <vector>

#include "model/trace.hpp"

// These throw BadInput.
namespace dispatchprobe::jobs {

// Reads a .dprobe recording or another profiler's file, whichever its content shows it to be. A pipe will do.
Trace load_trace(const std::filesystem::path& path);

// The files that arguments stand for, each once and never none. A folder stands for the traces directly in it, in
// natural order (rank2 before rank10). Load them one at a time: the ranks of a job need not fit in memory together.
std::vector<std::filesystem::path> list_traces(std::span<const std::filesystem::path> arguments);

}  // namespace dispatchprobe::jobs

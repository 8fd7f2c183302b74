#pragma once

#include <filesystem>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "jobs/inputs/load_trace.hpp"
#include "platform/files.hpp"

// These throw BadInput.
namespace dispatchprobe::jobs {

struct FoundTraces {
  std::vector<TraceFile> files;                        // each once, and never none
  std::vector<std::string> warnings;                   // what was chosen or passed over
  bool complete = true;                                // false where a damaged archive may have held more
  std::unique_ptr<platform::TemporaryFolder> scratch;  // holds what was piped or unpacked
};

// The files that arguments stand for (docs/formats.md): a trace, a folder, an archive, a pipe, or - for standard
// input. A folder's are in natural order (rank2 before rank10). The ranks of a job need not fit in memory together.
FoundTraces find_traces(std::span<const std::filesystem::path> arguments);

// For an argument that must stand for one.
Trace load_only_trace(const std::filesystem::path& argument);

// Leaves out whichever repeats the other: a file into which ranks were merged, or those ranks' own files.
void drop_merged_repeats(FoundTraces& found);

}  // namespace dispatchprobe::jobs

#pragma once

#include <string>
#include <vector>

#include "analysis/rules/subject.hpp"

namespace dispatchprobe::analysis {

// What the reader must know before trusting the diagnosis: what the recording lacks, and what tracing changed.
std::vector<std::string> warnings_about(const Subject& subject);

}  // namespace dispatchprobe::analysis

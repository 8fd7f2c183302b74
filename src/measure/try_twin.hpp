#pragma once

#include <string>

#include "analysis/analyze.hpp"

namespace dispatchprobe::measure {

// Runs the twin of a recording on a GPU of this machine and, if it reproduces the recording, each strategy on it.
// Where it cannot, the outcome says why. Throws NoGpu and RunFailed.
analysis::Tried try_twin(const Trace& trace, const analysis::Options& options);

// The twin as a workload file. Throws BadInput where the recording has none.
std::string workload_text(const Trace& trace, const analysis::Options& options, bool anonymize);

}  // namespace dispatchprobe::measure

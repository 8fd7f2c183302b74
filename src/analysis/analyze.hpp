#pragma once

#include "analysis/options.hpp"
#include "model/report.hpp"
#include "model/trace.hpp"

namespace dispatchprobe::analysis {

// Diagnoses a recording and merges its trials. Throws BadInput where the options select no GPU work.
Report analyze(const Trace& trace, const Options& options = {});

}  // namespace dispatchprobe::analysis

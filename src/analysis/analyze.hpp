#pragma once

#include "analysis/options.hpp"
#include "model/report.hpp"
#include "model/trace.hpp"

namespace dispatchprobe::analysis {

struct Standing;
struct Survey;

// Diagnoses a recording and merges its trials. Throws BadInput where the options select no GPU work.
Report analyze(const Trace& trace, const Options& options = {});

// What running a twin gave. With no trials, the findings keep to predictions.
struct Tried {
  TwinOutcome outcome;
  std::vector<Trial> trials;
  std::vector<Trial> inapplicable;  // listed as skipped where a finding advises them
};

// The same, with a twin's trials in place of any that the recording holds.
Report analyze(const Trace& trace, const Options& options, const std::optional<Tried>& tried);

// For a job of several files: first a survey of each, and then the report on the one that merge_ranks chooses.
Survey survey(const Trace& trace, Options options);
Report describe(const Trace& trace, const Options& options, const std::optional<Tried>& tried,
                const Standing* standing);

}  // namespace dispatchprobe::analysis

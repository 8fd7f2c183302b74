#pragma once

#include <vector>

#include "model/trial.hpp"

namespace dispatchprobe::measure {

// With fewer, no interval reaches 95% without assuming how the noise is spread.
inline constexpr int fewest_samples = 7;

PassTimes median_times(const std::vector<PassTimes>& passes);  // of the whole and of the host

// Fills in a trial's medians and its speed-up. The passes of the two lists pair up: each pair ran in the same round.
// Its set-up time, and the baseline's figures, must be there already; the baseline itself is passed as both.
void work_out_figures(Trial& trial, const std::vector<PassTimes>& passes, const Trial& baseline,
                      const std::vector<PassTimes>& baseline_passes);

// After the baseline: verified trials, the fastest first; then those that failed; then those that were skipped.
void rank_trials(std::vector<Trial>& trials);

}  // namespace dispatchprobe::measure

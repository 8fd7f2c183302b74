#pragma once

#include "analysis/analyze.hpp"
#include "measure/trials.hpp"
#include "measure/twin_timer.hpp"

namespace dispatchprobe::measure {

// Times each strategy that applies, and then the best of each family together. Those that would end after the deadline
// are listed as skipped. Fills in the trials, the baseline first, and the conditions.
void try_strategies(const twin::Twin& twin, TwinTimer& timer, const TwinTimer::Timing& baseline, Nanos deadline,
                    const TrialRunner::Progress& progress, analysis::Tried& tried);

}  // namespace dispatchprobe::measure

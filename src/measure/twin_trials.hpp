#pragma once

#include "analysis/analyze.hpp"
#include "measure/trials.hpp"
#include "twin/twin.hpp"

// Times a twin and its rewrites as loops. All times are of one recorded step.
namespace dispatchprobe::measure {

// A limit's message goes on to say what to change in a workload file, which a twin's user does not have.
inline std::string_view first_sentence(std::string_view text) {
  const std::size_t end = text.find(". ");
  return end == std::string_view::npos ? text : text.substr(0, end + 1);
}

// Measures what this GPU adds to a kernel and to a host function, and takes that out of the twin's.
void fit_overheads(twin::Twin& twin, Pool& pool);

// These throw NoTwin where the twin does not fit this machine.
Nanos time_as_recorded(const twin::Twin& twin, Pool& pool);

// Times each strategy that applies, and then the best of each family together. Those that would end after the deadline
// are listed as skipped. Fills in the trials, the baseline first, and the conditions.
void try_strategies(const twin::Twin& twin, Pool& pool, Nanos deadline, const Progress& progress,
                    analysis::Tried& tried);

}  // namespace dispatchprobe::measure

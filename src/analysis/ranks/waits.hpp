#pragma once

#include <span>
#include <vector>

#include "analysis/ranks/matching.hpp"

namespace dispatchprobe::analysis {

// How one rank came to one collective.
struct Arrival {
  Nanos waiting = 0;  // for the last to arrive; the rest of its kernel is transfer
  Nanos cost = 0;     // what that adds to its time
  Nanos late = 0;     // what it cost the usual rank, by its own doing
  Nanos saving = 0;   // how much sooner it would be done if no rank were later than the usual one
  bool matched = false;
  // False for a team's first, too: ranks start recording at different times, and that one absorbs the difference.
  bool compared = false;
};

// For each participant, one for each of its collectives.
std::vector<std::vector<Arrival>> arrivals_of(std::span<const Participant> participants, std::span<const Team> teams);

}  // namespace dispatchprobe::analysis

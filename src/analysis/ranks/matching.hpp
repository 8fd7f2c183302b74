#pragma once

#include <span>
#include <vector>

#include "analysis/ranks/participant.hpp"

// Finds the same collective in several ranks. Their clocks may differ by any amount, and a recording need not say who
// is in a group. But a collective ends at nearly one instant on all its ranks, so these agree on the time from each end
// to the next:
//
//   rank 0   ──████████│───████████│─────────███│     a long kernel waited for the last arrival
//   rank 1     ───────███│────────███│───█████████│   the shortest is all transfer
namespace dispatchprobe::analysis {

struct Member {
  std::size_t participant = 0;
  std::vector<Index> seats;  // for each of the team's collectives, its own, or no_index where it has no record of it
};

// Two or more ranks that run a series of collectives together. The first has a seat in all of them.
using Team = std::vector<Member>;

std::vector<Team> match_collectives(std::span<const Participant> participants);

// What to take from each participant's times to put them on the clock of the `reference`.
std::vector<Nanos> clock_offsets(std::span<const Participant> participants, std::span<const Team> teams,
                                 std::size_t reference);

}  // namespace dispatchprobe::analysis

#pragma once

#include <optional>
#include <span>
#include <vector>

#include "analysis/ranks/participant.hpp"
#include "model/communication.hpp"

namespace dispatchprobe::analysis {

// One participant's time waiting for others, within its own window.
struct Waiting {
  Nanos total_ns = 0;
  Nanos cost_ns = 0;  // what that adds to the window
};

// The worst straggler, and what the job loses to all of them.
struct Fault {
  std::size_t participant = 0;
  std::vector<Span> approaches;  // on its clock, by start: from the collective before to each that it came late to
  Effort own;                    // in the steps in which it was late
  Effort usual;                  // the usual rank's in those steps
  std::size_t steps = 0;         // that were compared
  std::size_t late_steps = 0;    // in which any rank was late
  Nanos step_ns = 0;             // the mean
  double cost = 0;               // the share of the job's time
  bool replayed = false;         // a replay of the waiting ranks bears that out
  bool paced = false;            // the usual rank waits for input between steps
};

// What comparing a job's ranks shows.
struct Job {
  std::vector<std::optional<Waiting>> waiting;  // by participant; absent where none of its collectives was matched
  std::vector<Straggler> stragglers;            // the worst first
  std::optional<Fault> fault;                   // where there are any
  RankGrid grid;
  bool lacks_ranks = false;  // then what looks like transfer may be waiting for one of those
};

Job compare_ranks(std::span<const Participant> participants);

// The job as the report on one of its participants sees it.
struct Standing {
  const Job& job;
  Scope scope;
  std::optional<Waiting> waiting;
};

}  // namespace dispatchprobe::analysis

#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include "model/plan.hpp"

namespace dispatchprobe::workload {

// The streams that CUDA sees: all legacy streams of a plan are one, as are one thread's per-thread streams.
// Each is named by the first plan stream that maps to it.
Index real_stream(const Plan& plan, Index stream);

// Whether work in the legacy default stream and work in this one wait for each other.
bool yields_to_legacy(const Plan& plan, Index stream);

std::size_t thread_stream_pairs(const Plan& plan);

struct IssuedStep {
  std::size_t thread = 0;
  const Step* step = nullptr;
};

struct IssueOrder {
  std::vector<IssuedStep> steps;   // one order in which the threads can issue their outermost steps
  std::vector<const Step*> stuck;  // the waits that can never be passed; then `steps` is incomplete
};

IssueOrder issue_order(const Plan& plan);

// Two steps that touch the same bytes, one of them writing, with nothing to order them.
struct Race {
  const Step* earlier = nullptr;
  const Step* later = nullptr;
  Index buffer = no_index;
};

// A plan without a race has one result, whichever way the GPU schedules it.
std::optional<Race> find_race(const Plan& plan);

}  // namespace dispatchprobe::workload

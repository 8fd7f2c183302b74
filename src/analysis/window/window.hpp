#pragma once

#include <optional>
#include <string>
#include <vector>

#include "analysis/intervals.hpp"
#include "analysis/options.hpp"
#include "analysis/scope.hpp"

namespace dispatchprobe::analysis {

// The part of a scope's work that is analysed.
struct SteadyPart {
  Scope scope;
  Span span;
  // Where each iteration begins on the GPU's timeline, and then the span's end. Empty where the work does not repeat.
  std::vector<Nanos> boundaries;
  std::string chosen_by;
  bool chosen_by_user = false;
  bool of_passes = false;       // its iterations are the passes of a synthetic run
  std::optional<Span> prefill;  // a step before its iterations that ran other kernels

  std::size_t iterations() const { return boundaries.empty() ? 0 : boundaries.size() - 1; }
  Span iteration(std::size_t index) const { return {boundaries[index], boundaries[index + 1]}; }
  // 0 where there are no iterations.
  std::size_t iteration_at(Nanos time) const;
  // The iteration of median length, or else the whole span.
  Span typical_iteration() const;
};

// Nothing where the options select none of the scope's work.
std::optional<SteadyPart> find_window(const Trace& trace, Scope scope, const Options& options);

// A line on what came before the window; empty if nothing did.
std::string describe_start_up(const Trace& trace, const SteadyPart& window);

}  // namespace dispatchprobe::analysis

#pragma once

#include <optional>
#include <string>
#include <vector>

#include "analysis/intervals.hpp"
#include "analysis/options.hpp"
#include "analysis/scope.hpp"

namespace dispatchprobe::analysis {

// The share of the time that a problem costs: above the 10% by which a replay, or one process from the next, may
// differ.
inline constexpr double problem_gain = 0.15;

// What the user calls a step. Inside the analysis that word is taken: a graph's Step is one call.
struct Iteration {
  Span span;                // its latency
  Span calls;               // when the host issued it, which may be far earlier
  Index thread = no_index;  // that began it
  Index last = no_index;    // the operation that ended last
  Index operations = 0;
};

// Twice the usual is beyond the scatter of a healthy loop, and less than a millisecond may be the system's scheduler.
inline bool is_far_slower(Nanos latency, Nanos usual) { return latency >= std::max(2 * usual, usual + millisecond); }

// Cores. A loader that holds the loop up never rests, whereas a thread that hands out requests nearly always does.
inline constexpr double busy_producer = 0.6;

// A thread was between two steps and between two calls, waiting for input.
struct Pause {
  Span span;
  Nanos asleep = 0;
  Index thread = no_index;
};

struct SlowIteration {
  Index index = 0;
  Nanos excess = 0;  // over the steps around it
};

// How slow steps recur. Those that touch or overlap are one burst. A period is 0 where there is none.
struct Rhythm {
  Index bursts = 0;
  Index steps = 0;
  Nanos time = 0;
};

struct Loop {
  std::vector<Iteration> steps;  // by start
  std::vector<Pause> pauses;     // by start; none unless it waits for input
  std::string name = "step";
  std::string chosen_by;
  std::size_t warm_up = 0;  // steps before these that were left out
  bool marked = false;      // by ranges
  bool by_thread = false;   // each step holds the work of one thread, whatever the others do meanwhile

  Nanos time_in_steps() const;  // more than their span, where they overlap
  bool paced() const { return !pauses.empty() && !steps.empty(); }
};

// The part of a scope's work that is analysed. It has no steps where the work does not repeat.
struct SteadyPart : Loop {
  Scope scope;
  Span span;
  // Where each iteration begins on the GPU's timeline, and then the span's end.
  std::vector<Nanos> boundaries;
  bool chosen_by_user = false;
  bool of_passes = false;  // its iterations are the passes of a synthetic run
  bool trains = false;     // it has an optimizer's or a backward pass's kernels
  std::vector<SlowIteration> slow;
  std::vector<Phase> phases;
  double share_of_run = 1;  // of the time after start-up, with the other phases that run the same loop
  RunFigures run;
  std::vector<SteadyPart> rivals;  // other parts that take enough of the run to hold a problem

  std::size_t iterations() const { return steps.size(); }
  Span iteration(std::size_t index) const { return {boundaries[index], boundaries[index + 1]}; }
  // 0 where there are no iterations.
  std::size_t iteration_at(Nanos time) const;
  // What a fix could shorten: the span or, where the program is paced, its steps alone.
  Nanos working_time() const;
  // The step of median latency. There must be steps.
  std::size_t typical_step() const;
  // That step, or else the whole span.
  Span typical_iteration() const;
};

// Nothing where the options select none of the scope's work.
std::optional<SteadyPart> find_window(const Trace& trace, Scope scope, const Options& options);

// The cores that the process kept busy, where that was read.
std::optional<double> cores_used(const Trace& trace, Scope scope, Span extent);

// Whether a paced loop sleeps about as long each time, from whenever its step ended. A slow fetch does, whereas a
// camera keeps to a clock and requests come at random.
bool sleeps_without_a_clock(const Loop& loop);

Rhythm rhythm_of(const Loop& loop, std::span<const SlowIteration> slow);

// A line on the start-up with which the recording begins; empty if it has none.
std::string describe_start_up(const Trace& trace, const SteadyPart& window);

}  // namespace dispatchprobe::analysis

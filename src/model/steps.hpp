#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/enum_names.hpp"
#include "base/units.hpp"
#include "model/cause.hpp"

// How a program's time divides: into phases, and the described phase into steps. All times are as traced.
namespace dispatchprobe {

enum class PhaseKind { start_up, loop, work, wind_down };
constexpr auto enum_names(PhaseKind /*tag*/) { return spelt("start-up", "loop", "work", "wind-down"); }

// The first problem of a phase that the report does not describe.
struct PhaseProblem {
  std::string code;
  std::string headline;
  std::optional<Nanos> cost_ns;  // what its fix is predicted to save
};

struct Phase {
  PhaseKind kind = PhaseKind::work;
  Nanos start_ns = 0;
  Nanos end_ns = 0;
  Nanos busy_ns = 0;
  std::optional<std::int64_t> steps;  // a loop's
  std::string what;                   // fills most of it: "75 uploads", "loading and compiling code", "kernel solve"
  bool described = false;             // it is the window
  bool paced = false;                 // it waits for input between steps
  bool unrecorded = false;            // `trace` had GPU records off, to time the program without them
  std::uint64_t kernels = 0;
  std::string top_kernel;  // by time
  std::optional<PhaseProblem> problem;
  bool same_loop = false;  // as the one described, from which a load or the timed stretch cuts it off
  Nanos longest_step_ns = 0;
};

// All phases but start-up, as far as the last operation, as traced.
struct RunFigures {
  Nanos ns = 0;
  Nanos one_off_ns = 0;              // outside the window and other loops of kernels, with no kernel running
  std::size_t slow_first_steps = 0;  // of the window's loop, which went to start-up
};

// Ends a window's `chosen_by` where its steps are ranges that also hold the wait for input.
inline constexpr std::string_view less_its_sleep = ", less its sleep";

struct Percentiles {
  Nanos p50_ns = 0;
  Nanos p90_ns = 0;
  Nanos p99_ns = 0;
  Nanos max_ns = 0;
};

// A training step, a token, a frame or a request. Steps of different threads may overlap.
struct TimedStep {
  Nanos start_ns = 0;
  Nanos ns = 0;  // its latency
  bool slow = false;
};

// A step that took far longer than its like.
struct SlowStep {
  std::int64_t index = 0;  // into StepFigures::all
  Nanos start_ns = 0;
  Nanos ns = 0;
  Cause cause = Cause::unexplained;  // of most of its excess
  std::string blocker;               // the kernel, copy, call or line that it ran or waited for; may be empty
};

struct StepFigures {
  std::string name;    // of the range that marks a step; else "step"
  bool paced = false;  // the program waits for input between steps, so their latency is what counts
  Percentiles latency;
  std::vector<TimedStep> all;  // by start
  std::vector<SlowStep> slow;  // the worst first, up to 100
};

}  // namespace dispatchprobe

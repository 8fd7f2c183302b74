#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "base/units.hpp"
#include "model/counters.hpp"

namespace dispatchprobe {

inline constexpr const char* baseline_name = "baseline";
inline constexpr const char* pass_range_name = "pass";

struct PassTimes {
  Nanos pass_ns = 0;
  Nanos host_ns = 0;
  std::optional<Nanos> latency_ns;  // the p99 of its urgent jobs, which of fewer than 100 is the slowest
  int urgent_jobs = 0;
};

// One strategy, timed with no tracer. The first of a list is the baseline; the rest are ranked, skipped ones last.
struct Trial {
  std::string strategy;
  std::string variant;                 // where a strategy has several forms: "by node"; else empty
  std::optional<std::string> skipped;  // why it did not run; the figures below are then meaningless
  Nanos pass_ns = 0;                   // median, from the first submission to completion
  Nanos host_ns = 0;                   // median host time a pass, over all threads, less the waits for the GPU
  Nanos setup_ns = 0;                  // paid once: building graphs, pinning memory
  std::optional<Nanos> latency_ns;     // median, where the plan times urgent work; the speed-up is then of this figure
  double speedup = 1;
  double low = 1;  // low and high bound the speed-up at 95%
  double high = 1;
  int samples = 0;
  bool verified = false;
  std::optional<std::int64_t> pays_after_passes;  // passes that win back the extra set-up; absent if it gains nothing
  std::optional<double> occupancy;                // theoretical, 0 to 1, for plans of real kernels
  std::optional<double> predicted_speedup;        // replay's figure, filled in by the analysis
  int urgent_jobs = 0;                            // a pass. With several, latency_ns is of each pass's p99
  CounterValues counters;                         // while its passes ran, with --counters
};

// Interleaved medians still drift by about this much between runs, which their interval does not see.
inline constexpr double smallest_real_change = 0.02;

inline bool is_faster(const Trial& trial) {
  return !trial.skipped && trial.verified && trial.low > 1 && trial.speedup > 1 + smallest_real_change;
}

inline bool is_slower(const Trial& trial) {
  return !trial.skipped && trial.verified && trial.high < 1 && trial.speedup < 1 - smallest_real_change;
}

}  // namespace dispatchprobe

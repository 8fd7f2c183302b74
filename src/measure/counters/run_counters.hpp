#pragma once

#include <span>
#include <string>
#include <vector>

#include "measure/counters/counter_sampler.hpp"
#include "measure/pool.hpp"
#include "model/records.hpp"

namespace dispatchprobe::measure {

// How long work runs under the counters. A slow host leaves gaps of tens of milliseconds between their samples.
inline constexpr Nanos time_to_sample = 150 * millisecond;

// The counters of a `run`. A refusal becomes a warning, after which these do nothing.
class RunCounters {
 public:
  void start(int device, Nanos interval, std::size_t own_processes);

  // Runs each candidate again, untimed, and gives its trial the figures.
  void measure(Pool& pool, std::span<Candidate> candidates);

  void finish();  // keeps what was sampled since then, for the recording

  const std::vector<CounterRecord>& records() const { return records_; }
  const std::vector<std::string>& warnings() const { return warnings_; }

 private:
  std::vector<CounterSample> take(bool last);

  std::optional<CounterSampler> sampler_;
  int device_ = 0;
  std::size_t own_processes_ = 0;
  std::vector<CounterRecord> records_;
  std::vector<std::string> warnings_;
};

}  // namespace dispatchprobe::measure

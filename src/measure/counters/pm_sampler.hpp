#pragma once

#include <memory>

#include "gpu/driver.hpp"
#include "measure/messages.hpp"

namespace dispatchprobe::measure {

// A worker's side of CounterSampler: CUPTI's PM sampling of one GPU.
class PmSampler {
 public:
  // How often to call decode(): the GPU's buffer then holds several periods at the shortest interval.
  static constexpr Nanos decoding_period = 10 * millisecond;

  PmSampler(const gpu::Driver& driver, const message::StartCounters& request);  // throws CountersRefused
  ~PmSampler();

  message::CountersStarted description() const;

  void decode();                          // empties the GPU's buffer
  message::CounterBatch take(bool last);  // throws CountersRefused, also for a decode() that failed

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace dispatchprobe::measure

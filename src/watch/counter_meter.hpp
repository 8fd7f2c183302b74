#pragma once

#include <map>
#include <memory>
#include <string>

#include "measure/counters/counter_sampler.hpp"
#include "watch/sample.hpp"

namespace dispatchprobe::watch {

// Each GPU's hardware counters, as means since the last time. Use it from one thread.
class CounterMeter {
 public:
  // A GPU whose counters cannot be read keeps its other figures, and gets a note.
  void add_to(Sample& sample);

 private:
  struct Source {
    std::unique_ptr<measure::CounterSampler> sampler;
    std::string refusal;
    std::optional<Nanos> next_try = 0;  // platform::steady_time
  };

  std::map<std::string, Source> sources_;  // by UUID
};

}  // namespace dispatchprobe::watch

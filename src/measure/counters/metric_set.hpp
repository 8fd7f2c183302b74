#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "measure/counters/pm_functions.hpp"
#include "model/counters.hpp"

namespace dispatchprobe::measure {

// As many of our counters as one GPU can sample together.
class MetricSet {
 public:
  MetricSet(const PmFunctions& pm, std::size_t device);  // throws CountersRefused

  std::span<const char*> names() { return names_; }
  // CUPTI keeps a pointer to it for as long as it samples.
  std::span<const std::uint8_t> configuration() const { return chosen_.configuration; }

  CounterValues evaluate(std::span<const std::uint8_t> image, std::size_t sample);

 private:
  struct Schedule {
    std::shared_ptr<CUpti_Profiler_Host_Object> host;
    std::vector<std::uint8_t> configuration;  // empty where the GPU lacks a metric, or needs a second pass
  };
  Schedule schedule(std::vector<const char*> names) const;

  const PmFunctions& pm_;
  const char* chip_ = nullptr;
  std::vector<std::uint8_t> availability_;
  std::vector<const char*> names_;
  std::vector<Counter> counters_;  // one for each name
  Schedule chosen_;
};

}  // namespace dispatchprobe::measure

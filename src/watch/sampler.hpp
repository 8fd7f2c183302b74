#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "watch/counter_meter.hpp"
#include "watch/errand.hpp"
#include "watch/gpu_meter.hpp"
#include "watch/machine_meter.hpp"
#include "watch/process_meter.hpp"

namespace dispatchprobe::watch {

class Sampler {
 public:
  // With a pid, that is the only process shown. Throws BadInput if it is not running.
  Sampler(std::optional<std::int64_t> pid, bool with_counters);

  // Its rates are since the last one. Throws NoGpu.
  Sample take();

  // Whether a call has not returned. Exit handlers may then wait for a lock that it holds.
  bool is_stuck() const { return gpus_.is_stuck() || process_errand_.is_out(); }

 private:
  void add_processes(const std::vector<GpuAnswer>& answers, Sample& sample);

  std::optional<std::int64_t> pid_;
  GpuMeter gpus_;
  std::optional<CounterMeter> counters_;
  std::shared_ptr<ProcessMeter> processes_;
  Errand<std::vector<ProcessSample>> process_errand_;
  MachineTotals totals_;
  std::optional<Nanos> time_of_totals_;
};

}  // namespace dispatchprobe::watch

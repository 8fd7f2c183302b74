#include "measure/counters/run_counters.hpp"

#include <algorithm>
#include <chrono>
#include <thread>

#include "platform/clock.hpp"

namespace dispatchprobe::measure {

void RunCounters::start(int device, Nanos interval, std::size_t own_processes) {
  device_ = device;
  own_processes_ = own_processes;
  try {
    sampler_.emplace(message::StartCounters{.device = device, .interval = interval});
  } catch (const CountersRefused& refusal) {
    warnings_.push_back(refusal.warning());
  }
}

void RunCounters::measure(Pool& pool, std::span<Candidate> candidates) {
  for (Candidate& candidate : candidates) {
    if (!sampler_ || candidate.trial.skipped) continue;
    const Nanos began = platform::steady_time() + sampler_->clock_offset();
    pool.exercise(candidate, time_to_sample);
    std::this_thread::sleep_for(std::chrono::milliseconds(1));  // for the last sample to end
    CounterMean mean;
    for (const CounterSample& sample : take(false)) {
      // Between passes, the GPU waits for the host.
      if (sample.start >= began && sample.values[Counter::sm_active] > 0.0)
        mean.add(sample.values, sample.end - sample.start);
    }
    candidate.trial.counters = mean.values();
  }
}

void RunCounters::finish() {
  for (const CounterSample& sample : take(true)) records_.push_back({.sample = sample, .device = device_});
  sampler_.reset();
}

std::vector<CounterSample> RunCounters::take(bool last) {
  if (!sampler_) return {};
  try {
    message::CounterBatch batch = last ? sampler_->finish() : sampler_->poll();
    mark_if_shared(batch, own_processes_);
    if (batch.lost && warnings_.empty()) warnings_.emplace_back(lost_samples_warning);
    return std::move(batch.samples);
  } catch (const CountersRefused& refusal) {
    warnings_.push_back(refusal.warning());
    sampler_.reset();
    return {};
  }
}

}  // namespace dispatchprobe::measure

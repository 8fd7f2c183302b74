#include "watch/counter_meter.hpp"

#include <algorithm>

#include "platform/clock.hpp"

namespace dispatchprobe::watch {
namespace {

// The hardware sums over the interval, so a long one misses nothing, and costs less to evaluate.
constexpr Nanos watched_counter_interval = 10 * millisecond;

constexpr Nanos rest_from_counters = 30 * second;  // while another profiler holds them

void set_counters(const std::vector<CounterSample>& samples, GpuSample& gpu) {
  CounterMean mean;
  for (const CounterSample& sample : samples) mean.add(sample.values, sample.end - sample.start);
  const CounterValues values = mean.values();
  gpu.sm_active = values[Counter::sm_active];
  gpu.achieved_occupancy = values.achieved_occupancy();
  gpu.dram_throughput = values[Counter::dram_throughput];
  gpu.tensor_active = values[Counter::tensor_active];
}

}  // namespace

void CounterMeter::add_to(Sample& sample) {
  for (GpuSample& gpu : sample.gpus) {
    if (gpu.state != GpuState::ok || gpu.uuid.empty()) continue;
    Source& source = sources_[gpu.uuid];
    try {
      if (source.sampler) {
        set_counters(source.sampler->poll().samples, gpu);
      } else if (source.next_try && platform::steady_time() >= source.next_try) {
        source = {std::make_unique<measure::CounterSampler>(
            measure::message::StartCounters{.uuid = gpu.uuid, .interval = watched_counter_interval})};
      }
    } catch (const measure::CountersRefused& refusal) {
      source = {.refusal = refusal.warning(), .next_try = std::nullopt};
      if (refusal.lack == measure::CounterLack::in_use) source.next_try = platform::steady_time() + rest_from_counters;
    }
    if (!source.refusal.empty() && std::ranges::count(sample.notes, source.refusal) == 0)
      sample.notes.push_back(source.refusal);
  }
}

}  // namespace dispatchprobe::watch

#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "measure/counters/refusal.hpp"
#include "measure/worker.hpp"

namespace dispatchprobe::measure {

inline constexpr Nanos usual_counter_interval = 100 * microsecond;
inline constexpr Nanos shortest_counter_interval = 50 * microsecond;  // CUPTI takes about that to decode one
inline constexpr Nanos longest_counter_interval = 100 * millisecond;

inline constexpr const char* lost_samples_warning =
    "Some counter samples were lost: they came faster than they could be read. Give a longer --counter-interval, or "
    "leave a core free.";

// Samples one GPU's hardware counters, in a worker that makes no context on it. One sampler at a time can have a GPU.
// The worker ends with the thread that constructs this. Everything here throws CountersRefused, and nothing else.
class CounterSampler {
 public:
  // Returns once sampling has begun. `cupti` is the library to use, where the usual search will not do.
  explicit CounterSampler(const message::StartCounters& request, const std::filesystem::path& cupti = {});

  const std::string& gpu_uuid() const { return started_.uuid; }
  Nanos clock_offset() const { return started_.clock_offset; }  // the samples' clock less platform::steady_time

  // What was sampled since the last call. The worker keeps about half a minute of it.
  message::CounterBatch poll() { return ask(message::PollCounters{}); }
  // The same, and gives the counters back.
  message::CounterBatch finish() { return ask(message::PollCounters{.last = true}); }

 private:
  message::CounterBatch ask(const message::PollCounters& request);

  std::optional<Worker> worker_;
  message::CountersStarted started_;
};

// Marks the samples as shared if the GPU had more processes than these.
void mark_if_shared(message::CounterBatch& batch, std::size_t own_processes);

}  // namespace dispatchprobe::measure

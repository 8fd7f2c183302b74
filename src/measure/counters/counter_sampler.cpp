#include "measure/counters/counter_sampler.hpp"

#include "base/text.hpp"
#include "record/cupti_unavailable.hpp"

namespace dispatchprobe::measure {
namespace {

// A worker that dies or hangs is one more reason to go on without counters.
template <typename Work>
auto refusing_failures(Work work) {
  try {
    return work();
  } catch (const CountersRefused&) {
    throw;
  } catch (const Failure& failure) {
    throw CountersRefused(CounterLack::failed, capitalized(failure.what()));
  }
}

}  // namespace

CounterSampler::CounterSampler(const message::StartCounters& request, const std::filesystem::path& cupti) {
  CudaSettings environment;
  if (!cupti.empty()) environment[record::cupti_variable] = cupti.string();
  started_ = refusing_failures([&] { return worker_.emplace(environment).ask<message::CountersStarted>(request); });
}

message::CounterBatch CounterSampler::ask(const message::PollCounters& request) {
  return refusing_failures([&] { return worker_->ask<message::CounterBatch>(request); });
}

void mark_if_shared(message::CounterBatch& batch, std::size_t own_processes) {
  for (CounterSample& sample : batch.samples) sample.shared = batch.processes > own_processes;
}

}  // namespace dispatchprobe::measure

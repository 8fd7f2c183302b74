#include "tracing/counter_monitor.hpp"

#include <algorithm>
#include <utility>

#include "platform/clock.hpp"
#include "platform/traced_program.hpp"

namespace dispatchprobe::tracing {
namespace {

using measure::CounterLack;
using measure::CounterSampler;
using measure::CountersRefused;

constexpr Nanos counter_polling_period = 100 * millisecond;
// A process names its GPU within a tenth of a second of using it, or longer on a busy machine.
constexpr Nanos longest_wait_for_owner = 2 * second;

// One that has not named its GPU yet may be on any.
bool may_be_on(const TracedProcess& process, const std::string& uuid) {
  const auto is_it = [&](const auto& entry) { return entry.second == uuid; };
  return (process.gpu_uuids.empty() || std::ranges::any_of(process.gpu_uuids, is_it)) &&
         platform::is_running(process.id);
}

}  // namespace

CounterMonitor::CounterMonitor(Nanos interval) : interval_(interval) {
  try {
    auto sampler = std::make_unique<CounterSampler>(measure::message::StartCounters{.interval = interval});
    const std::string uuid = sampler->gpu_uuid();
    sources_[uuid].sampler = std::move(sampler);
  } catch (const CountersRefused& refusal) {
    // The program will name its GPU, and may bring a CUPTI of its own.
    if (refusal.lack != CounterLack::which_gpu && refusal.lack != CounterLack::library)
      early_refusal_ = refusal.warning();
  }
}

void CounterMonitor::work(Monitor& monitor) {
  if (early_refusal_) return warn(*early_refusal_);
  std::vector<TracedProcess> processes;
  for (bool last = false; !last;) {
    last = !monitor.pause(counter_polling_period);
    processes = monitor.take_news().value_or(processes);
    for (const TracedProcess& process : processes) {
      for (const auto& [device, uuid] : process.gpu_uuids) open(uuid, process);
    }
    for (auto& [uuid, source] : sources_) poll(uuid, source, processes, last);
    for (const TracedProcess& process : processes) write(process, last);
  }
}

void CounterMonitor::open(const std::string& uuid, const TracedProcess& user) {
  const auto [source, is_new] = sources_.try_emplace(uuid);
  if (!is_new) return;
  for (const std::filesystem::path& cupti : {std::filesystem::path(), user.cupti}) {
    try {
      source->second.sampler =
          std::make_unique<CounterSampler>(measure::message::StartCounters{.uuid = uuid, .interval = interval_}, cupti);
      return;
    } catch (const CountersRefused& refusal) {
      if (refusal.lack != CounterLack::library || !cupti.empty()) return warn(refusal.warning());
    }
  }
}

void CounterMonitor::poll(const std::string& uuid, Source& source, const std::vector<TracedProcess>& processes,
                          bool last) {
  std::deque<CounterSample>& recent = source.recent;
  while (!recent.empty() && recent.back().end - recent.front().end > longest_wait_for_owner) recent.pop_front();
  if (!source.sampler) return;
  const auto own = std::ranges::count_if(processes, [&](const TracedProcess& one) { return may_be_on(one, uuid); });
  const Nanos now = platform::steady_time();
  if (std::cmp_greater_equal(own, source.own_processes) || now - source.counted_at > longest_wait_for_owner) {
    source.own_processes = static_cast<std::size_t>(own);
    source.counted_at = now;
  }
  try {
    measure::message::CounterBatch batch = last ? source.sampler->finish() : source.sampler->poll();
    measure::mark_if_shared(batch, source.own_processes);
    recent.insert(recent.end(), batch.samples.begin(), batch.samples.end());
    if (batch.lost) warn(measure::lost_samples_warning);
  } catch (const CountersRefused& refusal) {
    warn(std::string("Counters were not read to the end. ") + refusal.what());
    source.sampler.reset();
  }
}

void CounterMonitor::write(const TracedProcess& process, bool last) {
  if (!process.clock_offset || process.gpu_uuids.empty()) return;
  SideFile& file = files_.try_emplace(process.part, process).first->second;
  if (file.ended) return;
  for (const auto& [device, uuid] : process.gpu_uuids) {
    const std::deque<CounterSample>& recent = sources_.at(uuid).recent;
    Nanos& until = file.written_until[device];
    for (auto sample = std::ranges::upper_bound(recent, until, {}, &CounterSample::end); sample != recent.end();
         ++sample) {
      file.writer.add(CounterRecord{*sample, process.id, device});
      until = sample->end;
    }
  }
  file.ended = last || process.came_to_set_end || (process.finished && !platform::is_running(process.id));
  if (file.ended) file.writer.end_part();
}

void CounterMonitor::warn(const std::string& warning) {
  if (std::ranges::find(warnings_, warning) == warnings_.end()) warnings_.push_back(warning);
}

}  // namespace dispatchprobe::tracing

#include "watch/sampler.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "base/text.hpp"
#include "platform/clock.hpp"
#include "platform/system.hpp"
#include "watch/reading.hpp"

namespace dispatchprobe::watch {
namespace {

constexpr std::chrono::seconds patience_with_processes(2);

std::vector<ProcessSample> drivers_processes(const std::vector<GpuAnswer>& answers) {
  std::map<std::int64_t, ProcessSample> by_pid;
  for (const GpuAnswer& answer : answers) {
    for (const auto& [pid, bytes] : answer.users) {
      ProcessSample& process = by_pid.try_emplace(pid, ProcessSample{.pid = pid}).first->second;
      process.gpus.push_back(answer.sample.index);
      if (bytes) process.gpu_memory_bytes = process.gpu_memory_bytes.value_or(0) + *bytes;
    }
  }
  std::vector<ProcessSample> processes;
  processes.reserve(by_pid.size());
  for (const auto& [pid, process] : by_pid) processes.push_back(process);
  return processes;
}

// What the system does not say of our own process, it says of none.
std::string lacking_of_processes() {
  const std::int64_t own = platform::process_id();
  return joined({platform::thread_ids(own).empty() ? "threads" : "",
                 platform::seconds_waited_for_core(own, own) ? "" : "waits for a core",
                 platform::process_usage(own).bytes_read ? "" : "process I/O"},
                ", ");
}

void note_what_the_system_lacks(const MachineTotals& totals, Sample& sample) {
  static const std::string of_processes = lacking_of_processes();
  const std::string lacking = joined({totals.busy_seconds ? "" : "machine CPU", totals.disks.empty() ? "disks" : "",
                                      totals.networks.empty() ? "network" : "", of_processes},
                                     ", ");
  if (!lacking.empty()) sample.notes.push_back(fmt::format("Not measured here: {}.", lacking));
}

}  // namespace

Sampler::Sampler(std::optional<std::int64_t> pid, bool with_counters)
    : pid_(pid), processes_(std::make_shared<ProcessMeter>(pid)) {
  if (with_counters) counters_.emplace();
}

// Reading a process's files waits for its locks, which it keeps while it hangs in the driver.
void Sampler::add_processes(const std::vector<GpuAnswer>& answers, Sample& sample) {
  std::vector<ProcessSample> listed = drivers_processes(answers);
  process_errand_.start([meter = processes_, listed, gpus = answers.size()] { return meter->read(listed, gpus); });
  const auto processes = process_errand_.finish(std::chrono::steady_clock::now() + patience_with_processes);
  if (pid_) std::erase_if(listed, [&](const ProcessSample& process) { return process.pid != *pid_; });
  sample.processes = processes.value_or(listed);
  if (!processes) {
    sample.notes.emplace_back("The system does not answer about a process, which may be stuck in the driver.");
  } else if (pid_ && processes->empty()) {
    sample.notes.push_back(fmt::format("Process {} has ended.", *pid_));
  } else if (!std::ranges::all_of(*processes, [](const ProcessSample& process) { return process.start.has_value(); })) {
    sample.notes.emplace_back("A pid that is not visible here has ended, or is from outside this container.");
  }
}

Sample Sampler::take() {
  const std::vector<GpuAnswer> answers = gpus_.read();
  Sample sample;
  if (answers.empty()) sample.notes.emplace_back("The driver has not answered yet, so no GPU is shown.");
  for (const GpuAnswer& answer : answers) sample.gpus.push_back(answer.sample);
  if (counters_) counters_->add_to(sample);
  add_processes(answers, sample);

  const Nanos now = platform::steady_time();
  sample.time = std::chrono::nanoseconds(std::chrono::system_clock::now().time_since_epoch()).count();
  sample.interval = now - std::exchange(time_of_totals_, now).value_or(now);
  const MachineTotals before = std::exchange(totals_, machine_totals());
  sample.machine = machine_between(before, totals_, sample.interval);
  note_what_the_system_lacks(totals_, sample);

  for (GpuSample& gpu : sample.gpus) gpu.reading = reading_of(gpu, sample);
  return sample;
}

}  // namespace dispatchprobe::watch

#include "tracing/host_sampler.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/error.hpp"
#include "platform/traced_program.hpp"
#include "record/tracer_frames.hpp"

namespace dispatchprobe::tracing {
namespace {

// Past this they take turns.
constexpr std::size_t most_threads_a_period = 4;
constexpr std::size_t most_sampled_stacks = 100'000;

// The traced process numbers the stacks of its calls from 0.
constexpr Index first_sampled_stack = Index{1} << 30;

}  // namespace

HostSampler::Target::Target(const TracedProcess& process)
    : sampler(process.id), writer(process.side_file(samples_extension)) {}

void HostSampler::sample(const std::vector<TracedProcess>& processes) {
  if (disk_refused_) return;
  try {
    for (const TracedProcess& process : processes) {
      if (!process.is_capturing() || !platform::is_running(process.id)) {
        if (auto done = targets_.extract(process.part)) close(done.mapped());
        continue;
      }
      Target& target = targets_.try_emplace(process.part, process).first->second;
      const std::vector threads(process.threads.begin(), process.threads.end());
      for (std::size_t left = std::min(threads.size(), most_threads_a_period); left > 0; --left) {
        sample_thread(target, process, threads[target.turn++ % threads.size()]);
      }
    }
  } catch (const BadInput& error) {
    disk_refused_ = true;
    warning_ = fmt::format("Host samples stopped: {}", error.what());
  }
}

void HostSampler::sample_thread(Target& target, const TracedProcess& process, std::int64_t thread) {
  for (const auto& [time, addresses] : target.sampler.sample(thread)) {
    auto known = target.stack_ids.find(addresses);
    if (known == target.stack_ids.end()) {
      if (addresses.empty() || target.stack_ids.size() == most_sampled_stacks) continue;
      known = target.stack_ids.emplace(addresses, first_sampled_stack + target.stack_ids.size()).first;
      StackRecord stack{process.id, known->second};
      for (const std::uint64_t address : addresses) stack.frames.push_back(target.sampler.locate(address));
      record::drop_tracer_frames(stack.frames);
      // Unwinding that ends inside the tracer leaves nothing of the program.
      if (stack.frames.empty()) {
        known->second = no_index;
      } else {
        target.writer.add(stack);
      }
    }
    if (known->second == no_index) continue;
    target.writer.add(HostSampleRecord{time + *process.clock_offset, {process.id, thread}, known->second});
  }
}

void HostSampler::close(Target& target) {
  target.writer.end_part();
  if (auto shortfall = target.sampler.shortfall()) warning_ = std::move(shortfall);
}

std::optional<std::string> HostSampler::close() {
  try {
    for (auto& [part, target] : targets_) close(target);
  } catch (const BadInput& error) {
    warning_ = fmt::format("Host samples stopped: {}", error.what());
  }
  return warning_;
}

}  // namespace dispatchprobe::tracing

#include <algorithm>
#include <utility>

#include "workload/loops/loop_rewrites.hpp"
#include "workload/strategies/shared.hpp"

namespace dispatchprobe::workload {
namespace {

// What the host's wait ordered stays ordered, but on the GPU.
void wait_on_gpu(Plan& plan, const Step& sync, const std::set<Index>& streams, Steps& into) {
  if (streams.size() < 2) return;
  Index event = sync.as<Sync>()->event;
  const Index hub = sync.stream == no_index ? *streams.begin() : sync.stream;
  const bool of_event = event != no_index;
  if (!of_event) {
    for (const Index stream : streams) {
      if (sync.stream == no_index && stream != hub) order_streams(plan, into, stream, hub);
    }
    into.push_back({hub, RecordEvent{event = add_event(plan, "result")}});
  }
  for (const Index stream : streams) {
    if (of_event || stream != hub) into.push_back({stream, WaitEvent{event}});
  }
}

}  // namespace

// In a long loop, reading each result a turn late is as good as never waiting for it.
Rewrites drop_host_waits(const Plan& plan) {
  std::set<Index> signals;
  for (const Steps& steps : plan.threads) {
    for (const Step& step : steps) {
      if (step.stream == no_index && step.as<RecordEvent>() != nullptr) signals.insert(step.as<RecordEvent>()->event);
    }
  }
  Plan rewritten = plan;
  bool changed = false;
  for (std::size_t thread = 0; thread < plan.threads.size(); ++thread) {
    const std::set<Index> streams = streams_used(plan, plan.threads[thread]);
    Steps& kept = rewritten.threads[thread] = {};
    Nanos owed = 0;
    const Steps& steps = plan.threads[thread];
    const auto downloads = [&](std::size_t place) {
      const Copy* copy = place < steps.size() ? steps[place].as<Copy>() : nullptr;
      return copy != nullptr && direction_of(plan, *copy) == CopyDirection::to_host;
    };
    for (std::size_t place = 0; place < steps.size(); ++place) {
      const Step& step = steps[place];
      const auto* sync = step.as<Sync>();
      if (sync != nullptr && sync->implied && (downloads(place - 1) || downloads(place + 1))) continue;
      if (sync == nullptr || sync->implied || signals.contains(sync->event)) {
        kept.emplace_back(step).pace += std::exchange(owed, 0);
        continue;
      }
      owed += step.pace;
      wait_on_gpu(rewritten, step, streams, kept);
      changed = true;
    }
    if (!kept.empty()) kept.front().pace += owed;
  }
  // A download to pageable memory is a wait of its own, like the implied ones around it.
  for_each_action<Copy>(plan, [&](const Copy& copy) {
    Memory& memory = rewritten.buffers[copy.to.buffer].memory;
    if (memory == Memory::pageable) memory = Memory::pinned;
  });
  return if_changed(changed, std::move(rewritten), "the host never waits for the GPU");
}

}  // namespace dispatchprobe::workload

#include "twin/script.hpp"

#include <fmt/core.h>

#include <set>

namespace dispatchprobe::twin {
namespace {

Index* event_in(Step& step) {
  if (auto* record = step.as<RecordEvent>()) return &record->event;
  if (auto* wait = step.as<WaitEvent>()) return &wait->event;
  auto* sync = step.as<Sync>();
  return sync != nullptr && sync->event != no_index ? &sync->event : nullptr;
}

// Each event comes in recorded once. One that another thread waits for must stay so.
void reuse_events(Plan& plan, Index count) {
  struct Use {
    const Steps* thread = nullptr;
    const Step* last = nullptr;
    bool shared = false;
    Index number = no_index;
  };
  std::vector<Use> uses(count);
  for (Steps& steps : plan.threads) {
    walk(steps, [&](Step& step) {
      const Index* event = event_in(step);
      if (event == nullptr) return;
      Use& use = uses[*event];
      use = {&steps, &step, use.shared || (use.thread != nullptr && use.thread != &steps)};
    });
  }
  for (Steps& steps : plan.threads) {
    std::set<Index> idle;
    walk(steps, [&](Step& step) {
      Index* event = event_in(step);
      if (event == nullptr) return;
      Use& use = uses[*event];
      if (use.number == no_index && !use.shared && !idle.empty()) use.number = idle.extract(idle.begin()).value();
      if (use.number == no_index) {
        use.number = static_cast<Index>(plan.events.size());
        plan.events.push_back(fmt::format("event-{}", use.number));
      }
      *event = use.number;
      if (use.last == &step && !use.shared) idle.insert(use.number);
    });
  }
}

}  // namespace

Script::Place Script::add(std::size_t thread, Step step) {
  threads_[thread].push_back({std::move(step)});
  return {thread, threads_[thread].size() - 1};
}

std::optional<Script::Place> Script::last(std::size_t thread) const {
  if (threads_[thread].empty()) return std::nullopt;
  return Place{thread, threads_[thread].size() - 1};
}

Index Script::event_after(Place place) {
  Index& event = threads_[place.thread][place.position].event;
  return event == no_index ? event = new_event() : event;
}

Index Script::signal_after(Place place) {
  Index& signal = threads_[place.thread][place.position].signal;
  return signal == no_index ? signal = new_event() : signal;
}

void Script::finish() {
  plan_.threads.assign(threads_.size(), {});
  for (std::size_t thread = 0; thread < threads_.size(); ++thread) {
    Steps& steps = plan_.threads[thread];
    for (Entry& entry : threads_[thread]) {
      const Index stream = steps.emplace_back(std::move(entry.step)).stream;
      if (entry.event != no_index) steps.push_back({stream, RecordEvent{entry.event}});
      if (entry.signal != no_index) steps.push_back({no_index, RecordEvent{entry.signal}});
    }
  }
  reuse_events(plan_, events_);
}

}  // namespace dispatchprobe::twin

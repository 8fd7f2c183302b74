#pragma once

#include <optional>
#include <vector>

#include "model/plan.hpp"

namespace dispatchprobe::twin {

// Steps being written down for a plan's threads. That something waits for a step is often learnt only later, so each
// step can still be given an event.
class Script {
 public:
  struct Place {
    std::size_t thread = 0;
    std::size_t position = 0;
  };

  Script(Plan& plan, std::size_t threads) : plan_(plan), threads_(threads) {}

  Place add(std::size_t thread, Step step);
  Step& at(Place place) { return threads_[place.thread][place.position].step; }
  std::optional<Place> last(std::size_t thread) const;

  Index new_event() { return events_++; }
  Index event_after(Place place);   // in the step's stream
  Index signal_after(Place place);  // for another thread

  // Moves the steps into the plan. An event is used again once nothing waits for it, so that repeats look alike.
  void finish();

 private:
  struct Entry {
    Step step;
    Index event = no_index;
    Index signal = no_index;
  };

  Plan& plan_;
  std::vector<std::vector<Entry>> threads_;
  Index events_ = 0;
};

}  // namespace dispatchprobe::twin

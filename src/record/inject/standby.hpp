#pragma once

#include <atomic>
#include <functional>
#include <memory>

#include "platform/memory_file.hpp"
#include "record/inject/injection.hpp"

namespace dispatchprobe::record {

// A process that waits for `capture`. Until the first, CUPTI is not even loaded. It must never be destroyed.
class Standby {
 public:
  // `current` has the Injection of each capture in turn. `watch_for_exit` is called after CUPTI may have added exit
  // handlers. Throws BadInput.
  Standby(Published<Injection>& current, std::function<void()> watch_for_exit);

  // No capture begins after this, and none is being set up or taken down. Safe in a signal handler.
  void close();
  void leave_to_parent() { control_.reset(); }  // in a forked child

 private:
  void serve();
  void serve_request(const std::string& request, const InjectionSettings& settings);
  void unless_closed(const std::function<void()>& change);

  Published<Injection>& current_;
  std::function<void()> watch_for_exit_;
  std::unique_ptr<platform::MemoryFile> control_;
  std::atomic<bool> closed_ = false;
  std::atomic<bool> changing_ = false;
};

}  // namespace dispatchprobe::record

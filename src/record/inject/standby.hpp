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
  // `current` has the Injection of each capture in turn. `cupti_loaded` is called once. Throws BadInput.
  Standby(Published<Injection>& current, std::function<void()> cupti_loaded);

  // No capture begins after this, and one that was beginning has become current. Safe in a signal handler.
  void close();
  void leave_to_parent() { control_.reset(); }  // in a forked child

 private:
  void serve();
  void serve_request(const std::string& request, const InjectionSettings& settings);
  std::unique_ptr<Injection> begin(const InjectionSettings& settings, Outlet outlet);

  Published<Injection>& current_;
  std::function<void()> cupti_loaded_;
  std::unique_ptr<platform::MemoryFile> control_;
  std::atomic<bool> closed_ = false;
  std::atomic<bool> beginning_ = false;
};

}  // namespace dispatchprobe::record

#pragma once

#include <atomic>

#include "record/injection_settings.hpp"

namespace dispatchprobe::record {

// Attaches heaptrack to this process, by the entry points that its own `--pid` uses. It writes every allocation to a
// file, which `trace` reads afterwards.
class HeapProfiler {
 public:
  void start(const InjectionSettings& settings);  // does nothing unless they name its library
  void stop();

 private:
  std::atomic<void (*)()> stop_ = nullptr;
};

}  // namespace dispatchprobe::record

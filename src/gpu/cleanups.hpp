#pragma once

#include <functional>
#include <vector>

namespace dispatchprobe::gpu {

// Owns driver objects by holding the calls that free them, which run last first and must not throw.
class Cleanups {
 public:
  Cleanups() = default;
  ~Cleanups() { run(); }
  Cleanups(const Cleanups&) = delete;
  Cleanups& operator=(const Cleanups&) = delete;

  void add(std::function<void()> cleanup) { pending_.push_back(std::move(cleanup)); }

  void run() {
    for (; !pending_.empty(); pending_.pop_back()) pending_.back()();
  }

 private:
  std::vector<std::function<void()>> pending_;
};

}  // namespace dispatchprobe::gpu

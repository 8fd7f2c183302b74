#pragma once

#include <chrono>
#include <future>
#include <optional>
#include <thread>
#include <utility>

namespace dispatchprobe::watch {

using Deadline = std::chrono::steady_clock::time_point;

// A call that may never return, made on a thread of its own. The call must own all that it uses.
template <typename Result>
class Errand {
 public:
  Errand() = default;
  Errand(Errand&&) noexcept = default;
  Errand& operator=(Errand&&) = delete;
  ~Errand() {
    if (thread_.joinable()) thread_.detach();
  }

  // Does nothing while the last call is still out, so that a hang holds one thread. A late result is dropped as stale.
  template <typename Call>
  void start(Call call) {
    if (is_out()) return;
    // Not detached: in the Windows build under Wine, the next thread then failed to answer once in a hundred runs.
    if (thread_.joinable()) thread_.join();
    std::packaged_task<Result()> task(std::move(call));
    result_ = task.get_future();
    thread_ = std::thread(std::move(task));
    awaited_ = false;
  }

  // Nothing if the call is late. Each call is waited for only once, so a hang delays one sample.
  std::optional<Result> finish(Deadline deadline) {
    if (!std::exchange(awaited_, true)) result_.wait_until(deadline);
    return is_out() ? std::nullopt : std::optional(result_.get());
  }

  bool is_out() const {
    return result_.valid() && result_.wait_for(std::chrono::seconds(0)) != std::future_status::ready;
  }

 private:
  std::thread thread_;
  std::future<Result> result_;
  bool awaited_ = false;
};

}  // namespace dispatchprobe::watch

#pragma once

#include <atomic>
#include <condition_variable>
#include <cstddef>
#include <exception>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

namespace dispatchprobe::gpu {

// Host threads that outlast a pass, so that starting them is not timed and their per-thread streams stay the same.
class Crew {
 public:
  using Task = std::function<void(std::size_t member)>;

  explicit Crew(std::function<void()> prepare_thread) : prepare_thread_(std::move(prepare_thread)) {}
  ~Crew();
  Crew(const Crew&) = delete;
  Crew& operator=(const Crew&) = delete;

  // Runs the task on that many threads, of which the caller is the first. All are awake before any begins.
  // Rethrows the first exception.
  void run(std::size_t members, const Task& task);

  // A member that waits for another must give up once this is set.
  bool failed() const { return failed_; }

 private:
  void serve(std::size_t member, std::size_t last_job);
  void take_part(std::size_t member);

  std::function<void()> prepare_thread_;
  std::vector<std::thread> threads_;
  std::mutex mutex_;
  std::condition_variable wake_;
  std::size_t job_ = 0;
  std::size_t members_ = 0;
  const Task* task_ = nullptr;
  bool stopping_ = false;
  std::exception_ptr error_;
  std::atomic<std::size_t> asleep_ = 0;
  std::atomic<std::size_t> unfinished_ = 0;
  std::atomic<bool> failed_ = false;
};

}  // namespace dispatchprobe::gpu

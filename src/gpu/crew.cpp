#include "gpu/crew.hpp"

#include <utility>

namespace dispatchprobe::gpu {

Crew::~Crew() {
  {
    const std::lock_guard lock(mutex_);
    stopping_ = true;
  }
  wake_.notify_all();
  for (std::thread& thread : threads_) thread.join();
}

void Crew::run(std::size_t members, const Task& task) {
  failed_ = false;
  if (members == 1) return task(0);
  while (threads_.size() + 1 < members) threads_.emplace_back(&Crew::serve, this, threads_.size() + 1, job_);
  {
    const std::lock_guard lock(mutex_);
    ++job_;
    asleep_ = unfinished_ = members_ = members;
    task_ = &task;
  }
  wake_.notify_all();
  take_part(0);
  while (unfinished_ > 0) std::this_thread::yield();
  if (error_) std::rethrow_exception(std::exchange(error_, nullptr));
}

void Crew::serve(std::size_t member, std::size_t last_job) {
  prepare_thread_();
  for (;;) {
    std::unique_lock lock(mutex_);
    wake_.wait(lock, [&] { return stopping_ || (job_ != last_job && member < members_); });
    if (stopping_) return;
    last_job = job_;
    lock.unlock();
    take_part(member);
  }
}

void Crew::take_part(std::size_t member) {
  for (--asleep_; asleep_ > 0;) std::this_thread::yield();
  try {
    (*task_)(member);
  } catch (...) {
    if (!failed_.exchange(true)) error_ = std::current_exception();
  }
  --unfinished_;
}

}  // namespace dispatchprobe::gpu

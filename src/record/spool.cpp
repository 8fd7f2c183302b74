#include "record/spool.hpp"

#include <chrono>
#include <utility>

#include "platform/threads.hpp"

namespace dispatchprobe::record {
namespace {

// Waking a thread costs the poster microseconds, so the spool looks for work by itself.
constexpr std::chrono::milliseconds spool_period(50);
constexpr std::size_t bytes_to_hold_a_job = 128;

}  // namespace

Spool::Spool(const std::filesystem::path& file, FailureHandler on_failure, const Job& first)
    : writer_(file), on_failure_(std::move(on_failure)) {
  if (first) first(writer_);
  writer_.flush();  // a part whose start never reached the disk would not be missed
  thread_ = platform::start_guest_thread([this] { work(); });
}

Spool::~Spool() { stop(); }

bool Spool::post(Job job, std::size_t bytes) {
  const std::lock_guard lock(mutex_);
  if (closed_) return true;
  if (held_bytes_ > most_waiting_bytes) return false;
  waiting_.push_back({std::move(job), bytes + bytes_to_hold_a_job});
  held_bytes_ += waiting_.back().bytes;
  return true;
}

void Spool::run_now(Job job) {
  std::unique_lock lock(mutex_);
  if (closed_) return;
  waiting_.push_back({std::move(job)});
  hurried_ = true;
  wake_.notify_one();
  written_.wait(lock, [this, round = rounds_begun_ + 1] { return rounds_written_ >= round || failure_; });
}

std::optional<std::string> Spool::close(const Job& last) {
  {
    const std::lock_guard lock(mutex_);
    if (!std::exchange(closed_, true)) {
      waiting_.push_back({last});
      waiting_.push_back({&store::Writer::end_part});
    }
  }
  stop();
  return failure_;
}

void Spool::stop() {
  {
    const std::lock_guard lock(mutex_);
    closed_ = true;
  }
  wake_.notify_one();
  if (thread_.joinable()) thread_.join();
}

void Spool::work() {
  std::unique_lock lock(mutex_);
  try {
    std::vector<Waiting> running;
    while (!closed_ || !waiting_.empty()) {
      wake_.wait_for(lock, spool_period, [&] { return closed_ || hurried_ || held_bytes_ > most_waiting_bytes / 8; });
      hurried_ = false;
      ++rounds_begun_;
      running.swap(waiting_);
      lock.unlock();
      for (auto& [job, bytes] : running) {
        std::exchange(job, nullptr)(writer_);
        held_bytes_ -= bytes;
      }
      running.clear();
      writer_.flush();
      lock.lock();
      ++rounds_written_;
      written_.notify_all();
    }
  } catch (const std::exception& error) {
    if (!lock) lock.lock();
    closed_ = true;
    waiting_.clear();
    failure_ = error.what();
    lock.unlock();
    written_.notify_all();
    if (on_failure_) on_failure_(error.what());
  }
}

}  // namespace dispatchprobe::record

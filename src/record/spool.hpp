#pragma once

#include <atomic>
#include <condition_variable>
#include <cstddef>
#include <filesystem>
#include <functional>
#include <mutex>
#include <optional>
#include <string>
#include <thread>
#include <vector>

#include "store/writer.hpp"

namespace dispatchprobe::record {

// Does all writing on a thread of its own, so that the program never waits for compression or a slow disk.
class Spool {
 public:
  using Job = std::function<void(store::Writer&)>;
  using FailureHandler = std::function<void(const std::string&)>;

  static constexpr std::size_t most_waiting_bytes = 48 * mebibyte;

  // `on_failure` is called once, on the spool's thread, if writing fails. Nothing is written after that.
  // `first` is written before this returns.
  Spool(const std::filesystem::path& file, FailureHandler on_failure, const Job& first = {});
  ~Spool();

  // `bytes` is what the job holds until it has run. False: too much is waiting. Once writing is over, jobs are ignored.
  bool post(Job job, std::size_t bytes = 0);

  // Returns when the job and all before it are on the disk, or writing is over. Not for the program's threads.
  void run_now(Job job);

  // Runs what is waiting, then `last`, and ends the part. Returns why writing failed, if it did.
  std::optional<std::string> close(const Job& last);

 private:
  struct Waiting {
    Job job;
    std::size_t bytes = 0;
  };

  void work();
  void stop();

  store::Writer writer_;
  FailureHandler on_failure_;
  std::mutex mutex_;
  std::condition_variable wake_;
  std::vector<Waiting> waiting_;
  std::atomic<std::size_t> held_bytes_ = 0;  // by the jobs that have not run
  std::condition_variable written_;
  std::uint64_t rounds_begun_ = 0;
  std::uint64_t rounds_written_ = 0;
  bool hurried_ = false;
  bool closed_ = false;
  std::optional<std::string> failure_;
  std::thread thread_;
};

}  // namespace dispatchprobe::record

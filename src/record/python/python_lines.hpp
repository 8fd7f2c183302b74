#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <mutex>
#include <thread>
#include <unordered_map>
#include <vector>

#include "record/api_functions.hpp"
#include "record/python/stack_table.hpp"

namespace dispatchprobe::record {

// Records the Python line of each call, and samples the lines of the threads that make them. A thread that runs none
// of the program's Python, as PyTorch's backward thread and XLA's workers do not, takes the line of the one that
// drives it.
class PythonLines {
 public:
  enum class Capture { off, on, over };

  // `clock_offset` is the records' clock less platform::steady_time. A thread of ours keeps calling `capture`.
  PythonLines(const python::Interpreter& interpreter, Nanos clock_offset, std::function<Capture()> capture);
  ~PythonLines();  // once the capture is over

  static bool wanted_for(const ApiFunction& function);

  // On the calling thread, as it enters the call.
  void take(const ApiFunction& function, std::uint32_t correlation);

  // Stores what has been taken since the last time. For the spool's thread.
  void write(store::Writer& writer);

 private:
  using Address = python::Address;
  using KnownStack = python::KnownStack;

  struct PythonThread {
    std::int64_t id = 0;            // the system's; 0: unknown
    std::uint64_t last_launch = 0;  // by launches_; 0: none
    bool calls_cuda = false;
    KnownStack stack;  // at the last sample
    Nanos moved = 0;   // when that last changed
  };
  struct Driver {
    Address thread = 0;
    KnownStack stack;
    Nanos good_until = 0;
  };
  struct CallLine {
    std::uint32_t correlation = 0;
    Index stack = no_index;
  };

  std::vector<Address> likely_drivers() const;
  KnownStack stack_of_driver();
  void keep(std::uint32_t correlation, Index stack);
  void keep_sampling();
  std::vector<Address> threads_to_sample(bool all);
  void sample(Address thread, bool drives);

  python::Interpreter interpreter_;
  std::int64_t process_;
  Nanos clock_offset_;
  std::function<Capture()> capture_;
  python::StackTable stacks_;
  std::atomic<bool> layout_is_wrong_ = false;

  std::mutex mutex_;  // never held over a system call
  std::unordered_map<Address, PythonThread> threads_;
  std::uint64_t launches_ = 0;
  Driver driver_;
  std::vector<CallLine> calls_;
  std::vector<HostSampleRecord> samples_;

  bool told_of_layout_ = false;  // for the spool's thread
  std::thread sampler_;
};

}  // namespace dispatchprobe::record

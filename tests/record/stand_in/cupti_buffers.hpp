#pragma once

#include <cupti_activity.h>

#include <cstdint>
#include <list>
#include <vector>

namespace dispatchprobe::test {

std::size_t size_of_record(std::uint32_t kind);  // 0 for a kind that the stand-in lacks

// Holds records as CUPTI 12.1 to 13.0 were seen to. A kernel's lies in the buffer from its launch, marked as
// unfinished. A flush gives kernels their times in order, up to the first that still runs, and returns only buffers
// with nothing unfinished. A forced flush returns all, with no times for what still runs.
class CuptiBuffers {
 public:
  CUpti_BuffersCallbackRequestFunc request = nullptr;
  CUpti_BuffersCallbackCompleteFunc complete = nullptr;

  void add(const void* record, std::uint64_t now);
  void flush(std::uint64_t now, bool forced);
  void lose_times();  // of every kernel that has none yet, as a GPU fault does

 private:
  struct Running {
    CUpti_ActivityKernel9* record;
    std::uint64_t start;
    std::uint64_t end;
  };
  struct Buffer {
    std::uint8_t* bytes = nullptr;
    std::size_t capacity = 0;
    std::size_t filled = 0;
    std::list<Running> running;
  };

  std::list<Buffer> buffers_;
};

}  // namespace dispatchprobe::test

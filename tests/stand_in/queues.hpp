#pragma once

#include <cstdint>
#include <map>
#include <vector>

#include "gpu/kernels/stamp.hpp"

namespace dispatchprobe::stand_in {

// A GPU with queues, for the kernels that stamp their own times. Its clock moves only with its work, so the overlap
// that it shows does not depend on the host's load.
//   STAND_IN_QUEUES   "each-way": a copy queue for each direction; "one-for-copies"; or "one-for-all", kernels too
//   STAND_IN_BATCHES  if set, a launch is held until a query or a wait
class Queues {
 public:
  static Queues* chosen();  // null where STAND_IN_QUEUES is unset

  void launch(const void* stream, const device::StampedWait& wait);
  void copy(const void* stream, bool uploads);
  void flush();
  void finish();

 private:
  struct Launched {
    volatile device::Stamp* stamp = nullptr;
    std::uint64_t start_ns = 0;
    std::uint64_t end_ns = 0;
  };

  // Returns when it starts. It waits for its stream, and for all that is ahead in its queue if it has one.
  std::uint64_t schedule(const void* stream, std::uint64_t* queue_free_at, std::uint64_t duration_ns);

  std::uint64_t now_ = 1;
  std::uint64_t uploads_free_at_ = 0;
  std::uint64_t downloads_free_at_ = 0;
  std::map<const void*, std::uint64_t> stream_free_at_;
  std::vector<Launched> unfinished_;
};

}  // namespace dispatchprobe::stand_in

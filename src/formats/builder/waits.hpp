#pragma once

#include <vector>

#include "model/trace.hpp"

namespace dispatchprobe {

// The host's waits for the GPU. Each proves that the work issued before it had ended when it returned.
class Waits {
 public:
  explicit Waits(const Trace& trace);

  // The first wait for this stream that began once `issue` had returned; null if there is none.
  const Call* first_after(const Call& issue, Index stream) const;

 private:
  using Calls = std::vector<const Call*>;

  const Trace& trace_;
  std::vector<Calls> by_process_;  // for all of its streams
  std::vector<Calls> by_stream_;
};

}  // namespace dispatchprobe

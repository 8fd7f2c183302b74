#pragma once

#include "measure/messages.hpp"
#include "platform/child_process.hpp"
#include "platform/files.hpp"

namespace dispatchprobe::measure {

// A copy of this program that makes the CUDA calls, so that a hung driver can be walked away from, and so that
// settings which the driver reads at its start can differ. It is killed when this is destroyed.
class Worker {
 public:
  Worker(const CudaSettings& settings, Nanos timeout);

  void send(const message::Request& request) const;

  // The answer to the last request. Throws the worker's own Failure, or RunFailed if it died or took too long.
  message::Reply receive();

  message::Reply ask(const message::Request& request) {
    send(request);
    return receive();
  }

  void set_timeout(Nanos timeout) { timeout_ = timeout; }

  // Returns once it has let go of the GPU.
  void stop();

 private:
  platform::TemporaryFolder folder_;
  platform::ChildProcess process_;
  Nanos timeout_;
};

// Long enough for a driver without persistence mode to start on a machine of many GPUs.
inline constexpr Nanos usual_timeout = 60 * second;

// The host, the driver and every visible GPU. Throws NoGpu.
Survey survey_through_worker();

}  // namespace dispatchprobe::measure

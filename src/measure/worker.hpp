#pragma once

#include "measure/messages.hpp"
#include "platform/child_process.hpp"
#include "platform/files.hpp"

namespace dispatchprobe::measure {

inline constexpr const char* worker_command_name = "worker";

// Long enough for a driver without persistence mode to start on a machine of many GPUs.
inline constexpr Nanos usual_timeout = 60 * second;

// A worker cannot do what it was asked, though nothing is wrong with it.
struct Declined : RunFailed, message::Declined {
  explicit Declined(const message::Declined& reply) : RunFailed(reply.reason + "."), message::Declined(reply) {}
};

// A copy of this program that makes the CUDA calls, so that a hung driver can be walked away from, and so that
// settings which the driver reads at its start can differ. It is killed when this is destroyed.
// Waiting for an answer throws Declined, CountersRefused, the worker's own Failure, or RunFailed if it died or took too
// long.
class Worker {
 public:
  explicit Worker(const CudaSettings& settings = {}, Nanos timeout = usual_timeout);

  // Returns at once, so that several drivers can start side by side.
  void start(const message::Start& request);

  // Waits for the start, if one is under way. Null unless the worker has a context.
  const message::Started* started();

  // A worker that declined to start declines everything.
  template <typename Answer>
  Answer ask(const message::Request& request) {
    return std::get<Answer>(exchange(request));
  }

  const message::Declined* refusal() {
    return started() != nullptr ? nullptr : std::get_if<message::Declined>(&start_);
  }
  void set_timeout(Nanos timeout) { timeout_ = timeout; }

  // Returns once it has let go of the GPU.
  void stop();

 private:
  message::Reply exchange(const message::Request& request);
  message::Reply receive();

  platform::TemporaryFolder folder_;
  platform::ChildProcess process_;
  Nanos timeout_;
  bool starting_ = false;
  message::Reply start_ = message::Done{};
};

// A worker process's whole life: it answers its parent's requests until the parent goes.
[[noreturn]] int serve_parent();

}  // namespace dispatchprobe::measure

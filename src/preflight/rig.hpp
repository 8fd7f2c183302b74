#pragma once

#include <functional>
#include <vector>

#include "gpu/context.hpp"
#include "gpu/kernels/stamp.hpp"
#include "model/check_result.hpp"

namespace dispatchprobe::preflight {

enum class Transfer { upload, combined_upload, download };  // the second is from write-combined memory

// A context with the few things that probes are made of. Streams and stamps go by number.
class Rig {
 public:
  static constexpr int streams = default_connections;
  static constexpr int stamps = 64;
  static constexpr std::uint64_t largest_copy = 16 * mebibyte;  // it holds twice this on the GPU

  Rig(const gpu::Driver& driver, int device);

  const gpu::Driver& driver() const { return context_.driver(); }
  CUstream stream(int number) const { return streams_.at(static_cast<std::size_t>(number)); }

  void launch_empty(int stream);
  void launch(int stream, int stamp, Nanos duration = 0);  // one thread, which waits
  void copy(int stream, Transfer transfer, std::uint64_t bytes);
  void call_back(int stream);
  void flush(int stream);  // makes a driver that batches submit what it holds
  void wait_for(int stream);
  void wait_for_all();

  // These make no CUDA call.
  device::Stamp stamp(int number) const;
  bool starts_within(int stamp, Nanos limit) const;

  // The time that the first `count` stamps' kernels ran, over the time from the first one's start to the last's end.
  double overlap(int count) const;

  // Whether a launch call returns only once its kernel has ended.
  bool launches_block();

  // From the start of a launch call until the host sees the kernel running, or else `limit`.
  Nanos time_to_start(bool flushed, Nanos limit);

  // The mean time of one of a burst of the largest copies, in each of these directions at once.
  // It is by the GPU's clock: a host thread that shares its core is late to see the burst end.
  double time_copies(const std::vector<Transfer>& transfers);

 private:
  volatile device::Stamp& shared_stamp(int number) const;
  std::uint64_t span_of(int count) const;  // of the first `count` stamps, in ns
  void launch(int stream, device::StampedWait wait);

  gpu::Context context_;
  CUfunction kernel_;
  gpu::Allocation stamps_;
  std::vector<CUstream> streams_;
};

// Up to `count` samples after one to warm up; fewer on a GPU so slow or so busy that they take over a tenth of a
// second.
std::vector<double> take_samples(int count, const std::function<double()>& sample);

Measurement median_of(const std::vector<double>& samples);

double time_of(const std::function<void()>& work);  // ns

}  // namespace dispatchprobe::preflight

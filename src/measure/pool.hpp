#pragma once

#include <map>
#include <span>

#include "measure/worker.hpp"
#include "workload/limits.hpp"

namespace dispatchprobe::measure {

// A plan to be timed. The pool fills in the rest.
struct Candidate {
  Trial trial;
  Plan plan;
  std::vector<PassTimes> samples;  // one for each round
  std::uint32_t number = 0;        // in its worker
  Nanos first_pass_ns = 0;
  Nanos patience_ns = 0;  // how long a pass may take before the GPU counts as hung
};

// The workers of one GPU, one for each set of CUDA settings. No tracer has touched those that time plans.
class Pool {
 public:
  // Starts the process of the first worker. Without a timeout, each request gets one that fits its work.
  explicit Pool(CudaSettings settings, std::optional<Nanos> timeout = {});

  Worker& first() { return workers_.at(settings_); }

  // These return at once. The first worker starts before the others, and alone may take a GPU in exclusive mode.
  void start(int device);
  void start_for(const CudaSettings& settings);

  // Waits until no driver is still starting, and sees how much memory is free. Throws NoGpu.
  void await();
  const Machine& machine() const { return machine_; }  // with the first worker's settings
  const workload::Room& room() const { return room_; }

  // Makes the candidate ready to time, or else says in its trial why it is skipped.
  void load(Candidate& candidate, std::optional<std::uint64_t> expected_checksum = {});

  // Takes one more sample of each that is not skipped, so that a drift in the machine's speed hits them all alike.
  // `turns` is as in message::Time.
  void time_round(std::span<Candidate> candidates, std::uint32_t turns = 0);

  // Runs a loaded candidate's passes for about this long, untimed.
  void exercise(const Candidate& candidate, Nanos time);

  std::size_t size() const { return workers_.size(); }

  void unload();
  void stop();  // returns once they have let go of the GPU

 private:
  void allow(Worker& worker, Nanos work_ns) const { worker.set_timeout(timeout_.value_or(usual_timeout + work_ns)); }

  CudaSettings settings_;
  std::optional<Nanos> timeout_;
  int device_ = 0;
  std::map<CudaSettings, Worker> workers_;
  Machine machine_;
  workload::Room room_;
};

}  // namespace dispatchprobe::measure

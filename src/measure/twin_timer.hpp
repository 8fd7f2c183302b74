#pragma once

#include <map>
#include <memory>

#include "measure/worker.hpp"
#include "twin/twin.hpp"
#include "workload/limits.hpp"

namespace dispatchprobe::measure {

// Times a twin and its rewrites as loops, in workers that no tracer has touched.
class TwinTimer {
 public:
  struct Timing {
    std::vector<PassTimes> iterations;
    Nanos setup_ns = 0;
    std::optional<std::string> skipped;

    Nanos median_ns() const;  // 0 if it was skipped
  };

  // Takes over a worker that has the twin's environment and no context yet. Throws NoGpu.
  TwinTimer(const twin::Twin& twin, std::unique_ptr<Worker> worker, int device);

  const workload::Room& room() const { return room_; }

  // Measures what this GPU adds to a kernel and to a host function, and takes that out of the twin's.
  void calibrate(twin::Twin& twin);

  Timing time(Plan plan);

 private:
  Timing run(Plan plan, std::uint32_t warm_up, std::uint32_t turns);
  Nanos time_each(const Steps& part, std::size_t count, bool in_graph);

  int device_;
  Nanos turn_ns_;
  std::int64_t iterations_;
  bool loops_;
  CudaSettings environment_;
  workload::Room room_;
  std::map<CudaSettings, std::unique_ptr<Worker>> workers_;
};

}  // namespace dispatchprobe::measure

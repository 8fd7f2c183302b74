#pragma once

#include <cstddef>
#include <functional>
#include <map>
#include <span>
#include <vector>

#include "model/plan.hpp"

namespace dispatchprobe::workload {

struct Access {
  Slice slice;
  bool writes = false;
};

// What a step itself touches. A region's body is not included.
std::vector<Access> accesses_of(const Plan& plan, const Step& step);

// Remembers who last touched each byte, to say which earlier steps a new one conflicts with.
class Hazards {
 public:
  using OnConflict = std::function<void(std::size_t earlier, const Slice& where)>;

  // Reports the last writers of what the step touches, and the readers since then of what it writes. There may be
  // thousands, so each is reported about once: after that, the latest reader of the same `lane` stands for them.
  void add(std::size_t id, std::span<const Access> accesses, const OnConflict& on_conflict, std::size_t lane = 0);

  // Adds a step with all that is inside it, and says whether it conflicts with any added before.
  bool add(const Plan& plan, const Step& step);

 private:
  struct Stretch {
    std::uint64_t end = 0;
    std::size_t owner = 0;  // a writer's id, or a place in readings_
  };
  using Stretches = std::map<std::uint64_t, Stretch>;  // by their first byte; they never overlap

  struct Reading {
    std::size_t reader = 0;
    std::vector<std::size_t> covered;  // the readings that it took bytes from, until a write reports them
  };
  struct BufferState {
    Stretches written;
    std::map<std::size_t, Stretches> read;  // by lane: its last reading of each byte since that was written
  };
  using Report = std::function<void(std::size_t earlier)>;

  void read(std::size_t id, const Slice& slice, std::size_t lane, const Report& report);
  void write(std::size_t id, const Slice& slice, const Report& report);
  void report_readers(std::size_t reading, const Report& report);

  std::map<Index, BufferState> buffers_;
  std::vector<Reading> readings_;
  std::size_t steps_added_ = 0;
};

}  // namespace dispatchprobe::workload

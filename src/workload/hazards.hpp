#pragma once

#include <cstddef>
#include <functional>
#include <map>
#include <span>
#include <tuple>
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

  // Reports the last writer of what the step touches, and the readers since then of what it writes. A read that
  // repeats one of the same `lane` reports that reader in place of its writers, of which there may be thousands.
  void add(std::size_t id, std::span<const Access> accesses, const OnConflict& on_conflict, std::size_t lane = 0);

  // Adds a step with all that is inside it, and says whether it conflicts with any added before.
  bool add(const Plan& plan, const Step& step);

 private:
  struct Segment {
    std::optional<std::size_t> writer;
    std::vector<std::size_t> readings;  // into readings_
  };
  using Segments = std::map<std::uint64_t, Segment>;  // each runs from its key to the next

  // Reads of one slice, with no write to its buffer between them.
  struct Reading {
    std::vector<std::size_t> readers;
    bool has_writer = false;
  };
  struct BufferState {
    Segments segments;
    std::map<std::tuple<std::size_t, std::uint64_t, std::uint64_t>, std::size_t> open_readings;  // by lane and slice
  };
  using Report = std::function<void(std::size_t earlier)>;

  static Segments::iterator split(Segments& segments, std::uint64_t offset);
  void read(std::size_t id, const Slice& slice, std::size_t lane, const Report& report);
  void write(std::size_t id, const Slice& slice, const Report& report);

  std::map<Index, BufferState> buffers_;
  std::vector<Reading> readings_;
  std::size_t steps_added_ = 0;
};

// Whether swapping two steps could change a result.
bool conflict(const Plan& plan, const Step& first, const Step& second);

}  // namespace dispatchprobe::workload

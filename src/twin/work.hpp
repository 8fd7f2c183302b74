#pragma once

#include <map>
#include <string>
#include <tuple>
#include <vector>

#include "model/plan.hpp"
#include "twin/crowding.hpp"

namespace dispatchprobe::twin {

// One thread's use of one of the plan's streams.
struct Lane {
  std::size_t thread = 0;
  Index stream = 0;

  auto operator<=>(const Lane&) const = default;
};

// What tracing adds to a kernel's duration: on an H100, an empty one is recorded with 1.02 µs and takes 0.88 in a
// graph.
inline constexpr Nanos tracer_per_kernel = 130;

enum class Pace { untraced, recorded };

// Turns recorded operations into kernels, copies and memsets, and gives the plan the buffers that they need.
// A recording names no addresses. So each lane has buffers of its own, and all its work is taken to depend on them.
class WorkMaker {
 public:
  WorkMaker(const analysis::Graph& graph, const Excerpt& excerpt, Pace pace, Plan& plan);

  Action make(Index task, Lane lane);
  HostWork host_work(Nanos duration);
  Index new_scratch_buffer(std::size_t number);

  const std::vector<std::string>& names() const { return names_; }
  std::uint64_t stand_ins() const { return stand_ins_; }  // copies and memsets that became timed kernels
  std::uint64_t crowded() const { return crowded_; }      // kernels that were cut down for sharing the SMs

 private:
  enum class Role { data, spare, upload, download };
  struct Run {  // of small copies that go the same way
    CopyDirection direction = CopyDirection::unknown;
    std::uint64_t next_offset = 0;
  };

  Slice slice(Lane lane, Role role, Memory memory, std::uint64_t offset, std::uint64_t bytes);
  Kernel make_kernel(Index task, Lane lane);
  Copy make_copy(const Operation& operation, std::uint64_t bytes, Lane lane);

  const analysis::Graph& graph_;
  Pace pace_;
  Plan& plan_;
  std::map<Index, Crowding> crowding_;
  std::map<Lane, std::size_t> lane_numbers_;
  std::map<std::tuple<Lane, Role, Memory>, Index> buffers_;
  std::map<Lane, Run> runs_;
  std::vector<std::string> names_{""};  // by tag
  std::uint64_t stand_ins_ = 0;
  std::uint64_t crowded_ = 0;
};

}  // namespace dispatchprobe::twin

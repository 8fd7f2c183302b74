#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/enum_names.hpp"
#include "base/units.hpp"

// What the GPUs of a job spend on each other. All times are as traced.
namespace dispatchprobe {

// Why a rank comes late to its collectives.
enum class LateCause { host_stall, slower_kernels, more_work, copies };
constexpr auto enum_names(LateCause /*tag*/) { return spelt("host-stall", "slower-kernels", "more-work", "copies"); }

struct Straggler {
  std::string name;  // "rank 2", "process 101", "GPU 1" or a file's
  std::optional<int> rank;
  std::int64_t process = 0;
  int device = 0;
  std::int64_t late_steps = 0;
  double share = 0;   // of the steps compared, those in which it is late
  Nanos late_ns = 0;  // in all of them
  LateCause cause = LateCause::host_stall;
};

// Ranks against steps, cut down for a picture. A cell of several steps shows the worst.
struct RankGrid {
  struct Cell {
    Nanos late_ns = 0;
    Nanos waiting_ns = 0;
  };
  struct Row {
    std::string name;
    std::vector<Cell> cells;
  };
  std::size_t steps_a_cell = 1;
  std::vector<Row> rows;  // none unless ranks were compared
  std::size_t rows_left_out = 0;
};

// Of the time. Even a well-overlapped step has nothing left to hide its last collective.
inline constexpr double least_exposed = 0.10;

struct Communication {
  Nanos total_ns = 0;                 // of the window, with a communication kernel running
  Nanos exposed_ns = 0;               // and no other kernel
  std::size_t ranks_compared = 0;     // those whose collectives were found in another's recording too
  std::vector<Straggler> stragglers;  // the worst first
  RankGrid grid;
};

}  // namespace dispatchprobe

#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "model/machine.hpp"
#include "model/trial.hpp"

namespace dispatchprobe {

// Trials of one workload, for every combination of some options' values.
struct Sweep {
  struct Value {
    std::uint64_t number = 0;  // a count, bytes or nanoseconds
    std::string shown;
  };
  struct Axis {
    std::string option;
    std::string unit;  // "ns", "bytes" or empty
    std::vector<Value> values;
  };
  struct Cell {
    std::vector<std::size_t> position;  // on each axis
    std::vector<Trial> trials;
    std::size_t winner = 0;  // into trials; the baseline where nothing is faster
  };
  // Two cells that are neighbours on one axis, and have different winners.
  struct Change {
    std::size_t axis = 0;
    std::size_t before = 0;
    std::size_t after = 0;
  };

  std::string title;
  Machine machine;
  std::vector<Axis> axes;
  std::vector<Cell> cells;  // the last axis varies fastest
  std::vector<Change> changes;
};

}  // namespace dispatchprobe

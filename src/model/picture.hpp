#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "model/report.hpp"

// A window as the HTML report draws it. Its size is bounded, however long the recording.
namespace dispatchprobe {

struct Picture {
  // What a mark shows. The first values are those of Cause.
  enum class Ink : std::uint8_t { blocked = enum_names(Cause{}).size(), call, range, iteration };
  static constexpr Ink ink_of(Cause cause) { return static_cast<Ink>(cause); }

  // One thing, or several that were merged. Those take their name and ink from the longest of them.
  struct Mark {
    Nanos start = 0;
    Nanos end = 0;
    Nanos filled = 0;  // less than its length where merged things lay apart
    Nanos longest = 0;
    std::uint32_t count = 1;
    NameId name = no_name;  // into Picture::names
    Ink ink = Ink::call;
    bool critical = false;
    bool kept_apart = false;  // from its neighbours, however close
  };
  using Row = std::vector<Mark>;  // in order, and never overlapping

  enum class LaneKind : std::uint8_t { iterations, path, idle, ranges, thread, stream, channel };
  struct Lane {
    LaneKind kind = LaneKind::stream;
    std::string label;
    bool after = false;     // of the window as it would be after the strategy, and not as it was recorded
    std::vector<Row> rows;  // several where things overlap or nest
    Row waits;              // a stream's work was ready, but blocked
  };

  struct Place {
    Index lane = 0;
    Nanos start = 0;
    Nanos end = 0;
  };
  // The example that a finding gives.
  struct Exhibit {
    std::string code;
    Nanos start = 0;
    Nanos end = 0;
    std::optional<Place> blocker;  // only with `subject`, which it then held up
    std::optional<Place> subject;
  };

  struct OccupancyCurve {
    std::string kernel;
    std::string limiter;
    int threads = 0;  // as launched
    double occupancy = 0;
    std::vector<std::pair<int, double>> by_threads;
  };

  // A node of the call tree. It follows its parent, and its figures include its children's.
  struct Flame {
    std::string name;
    std::uint32_t depth = 0;
    Nanos gpu_ns = 0;
    Nanos idle_ns = 0;  // the GPU was idle while the host was here, or while work issued here was on its way
    std::int64_t samples = 0;
  };

  std::vector<std::string> names;
  std::vector<Lane> lanes;
  Nanos focus_start = 0;  // a typical iteration, or as much of it as can be drawn unmerged
  Nanos focus_end = 0;
  Nanos grain = 0;  // outside the focus and the exhibits, what fits in this time is merged; 0 where nothing is
  std::vector<std::string> omissions;  // sentences on what is left out
  std::vector<Exhibit> exhibits;
  std::string strategy;  // that of the lanes marked `after`
  std::vector<OccupancyCurve> occupancy;
  std::vector<Flame> flames;  // empty where the recording has neither ranges nor stacks
};

constexpr auto enum_names(Picture::LaneKind /*tag*/) {
  return spelt("iterations", "path", "idle", "ranges", "thread", "stream", "channel");
}

}  // namespace dispatchprobe

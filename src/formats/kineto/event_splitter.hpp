#pragma once

#include <string_view>

#include "formats/input_file.hpp"

namespace dispatchprobe::formats {

// Takes the pieces of a Chrome trace. The text is valid during the call only.
class TracePieces {
 public:
  virtual ~TracePieces() = default;

  // `irregular` is Extent::irregular.
  virtual void event(std::string_view json, bool irregular) = 0;

  // Each top-level key, before its value is read.
  virtual void key(std::string_view key) = 0;

  // A top-level key other than traceEvents.
  virtual void property(std::string_view key, std::string_view json) = 0;
};

struct SplitOutcome {
  bool has_events = false;  // there was an array of them, even an empty one
  bool complete = false;
};

// Streams a Chrome trace, either an object with traceEvents or the bare array, holding about one event at a time.
// Goes on after damage, at the next whole event. Throws BadInput past the limits.
SplitOutcome split_events(InputFile& file, TracePieces& pieces);

}  // namespace dispatchprobe::formats

#pragma once

#include <fmt/core.h>

#include <cmath>
#include <optional>
#include <ostream>
#include <string>
#include <string_view>
#include <type_traits>

#include "model/trace.hpp"

// The Trace Event format, which is JSON. It is written as a stream, an event a line, since there may be millions.
namespace dispatchprobe::formats {

// The members of a JSON object. What is unknown (empty, absent or not finite) is left out.
class Members {
 public:
  Members& add(std::string_view name, std::string_view text);

  template <typename Number>
    requires std::is_arithmetic_v<Number>
  Members& add(std::string_view name, Number number) {
    return std::isfinite(static_cast<double>(number)) ? add_json(name, fmt::format("{}", number)) : *this;
  }

  template <typename Value>
  Members& add(std::string_view name, const std::optional<Value>& value) {
    return value ? add(name, *value) : *this;
  }

  std::string object() const { return '{' + json_ + '}'; }

 private:
  Members& add_json(std::string_view name, std::string_view json);

  std::string json_;
};

// The format knows only processes and threads. Ours are numbered from 1, and named for what they
// are.
struct Track {
  int group = 0;
  int number = 0;
};

struct Slice {
  std::string_view category;
  std::string_view name;
  Nanos start = 0;
  Nanos end = 0;
  Members arguments;
  Index flow_out = no_index;  // an arrow leads from here to each later slice with this as its flow_in
  Index flow_in = no_index;
};

class TraceEventWriter {
 public:
  TraceEventWriter(std::ostream& out, const Members& metadata);

  int add_group(std::string_view name);
  Track add_track(int group, std::string_view name);
  void add_slice(Track track, const Slice& slice);
  void add_count(int group, std::string_view name, Nanos time, double value);
  void finish();

 private:
  void add_event(std::string_view members);
  void describe(std::string_view kind, Track track, std::string_view name, int place);

  std::ostream& out_;
  const char* separator_ = "\n";
  int last_number_ = 0;  // groups and tracks share it, or a track would be taken for its group's main thread
};

}  // namespace dispatchprobe::formats

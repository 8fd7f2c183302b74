#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>

#include "base/units.hpp"

namespace dispatchprobe::formats {

enum class Category {
  none,     // as metadata has
  foreign,  // not one of Kineto's
  kernel,
  copy,
  memset,
  call,
  sync,
  framework_operator,
  annotation,
  overhead,
  python_function,
  counter_range,
  instant,  // with profile_memory, each tensor's allocation and release
  unused,   // flows and the like
};

Category category_named(std::string_view name);

// Whether anything of an event is read beyond its category.
constexpr bool has_records(Category category) {
  return category != Category::foreign && category != Category::counter_range && category != Category::unused;
}

// What the importer reads of one trace event. Its text is valid until the next one.
struct KinetoEvent {
  using Id = std::optional<std::uint64_t>;
  using Dimensions = std::optional<std::array<std::uint32_t, 3>>;

  char phase = 0;
  Category category = Category::none;
  std::string_view category_name;
  std::string_view name;
  std::int64_t process = 0;    // 0, unless ranks were merged into the file
  std::string_view pid_label;  // what precedes the number in a pid such as "[TP01] 101", or all of one with none
  Id pid;
  Id tid;
  std::optional<Nanos> start;
  std::optional<Nanos> duration;

  // From args.
  std::string_view label;    // a process's name
  std::string_view group;    // a collective's ranks
  std::string_view details;  // XLA's, of a kernel, copy or memset: "regs:16 grid:2,1,1"
  Id step;
  Id device;
  Id stream;
  Id correlation;
  Id channel;
  Id graph;
  Id bytes;
  Id registers;
  Id shared_bytes;
  Id awaited_stream;
  Id awaited_record;
  Id device_type;
  Id address;
  Id allocated_bytes;  // in all, after this change
  std::optional<std::int64_t> byte_change;
  Dimensions grid;
  Dimensions block;
};

}  // namespace dispatchprobe::formats

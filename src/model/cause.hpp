#pragma once

#include <cstdint>

#include "base/enum_names.hpp"

namespace dispatchprobe {

// Where a stretch of time went.
enum class Cause : std::uint8_t {
  kernel,
  copy,
  memset,
  communication,
  launch,
  dependency,
  sync,
  alloc,
  host,
  waiting,
  callback,
  loading,
  driver,
  shared,
  tracer,
  unexplained,
};
constexpr auto enum_names(Cause /*tag*/) {
  return spelt("kernel", "copy", "memset", "communication", "launch", "dependency", "sync", "alloc", "host", "waiting",
               "callback", "loading", "driver", "shared", "tracer", "unexplained");
}

}  // namespace dispatchprobe

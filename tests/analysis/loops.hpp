#pragma once

#include <functional>
#include <string>

#include "analysis/expectations.hpp"

// Loops that the tests of steps share.
namespace dispatchprobe::test {

inline void layers(Program& program, int count, Nanos each) {
  repeat(count, [&](Index layer) { program.kernel(1, each, {.name = "layer" + std::to_string(layer % 4)}); });
}

// `between` passes the time from one frame to the next.
inline Program camera(bool marked, const std::function<void(Program&, Index)>& between, Nanos inside = 0) {
  Program program;
  repeat(200, [&](Index frame) {
    between(program, frame);
    const auto body = [&] {
      program.host(inside);
      program.upload(1, mebibyte);
      layers(program, 3, 150_us);
      program.sync(1);
    };
    marked ? program.range("frame", body) : body();
  });
  return program;
}

inline void sleeps(Program& program, Index /*frame*/) { program.sleep(9_ms); }

}  // namespace dispatchprobe::test

#pragma once

#include <cstddef>
#include <functional>
#include <queue>
#include <utility>
#include <vector>

#include "base/units.hpp"

// A viewer drops or misdraws spans that cross on one track, so such spans get lanes. Give spans in order of start.
namespace dispatchprobe::formats {

// Spans that overlap never share a lane, and each takes the lowest that is free.
class Lanes {
 public:
  std::size_t place(Nanos start, Nanos end);

 private:
  template <typename Value>
  using LeastFirst = std::priority_queue<Value, std::vector<Value>, std::greater<>>;

  LeastFirst<std::pair<Nanos, std::size_t>> taken_;  // until when
  LeastFirst<std::size_t> free_;
};

// Lane 0 holds the spans that nest, and the others those that do not. Of two that start together, give the longer
// first.
class NestingLanes {
 public:
  static constexpr std::size_t deepest = 200;  // some versions of Perfetto count depth in a byte

  std::size_t place(Nanos start, Nanos end);

 private:
  std::vector<Nanos> open_ends_;
  Lanes crossing_;
};

}  // namespace dispatchprobe::formats

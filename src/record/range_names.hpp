#pragma once

#include <algorithm>
#include <string_view>

#include "model/trace.hpp"

namespace dispatchprobe::record {

struct RangeName {
  std::string_view text;
  RangeKind kind = RangeKind::annotation;
};

// PyTorch's emit_nvtx numbers every call, as in "aten::mm, seq = 7, op_id = 912". Without the numbers, calls of one
// operator add up.
inline RangeName read_range_name(std::string_view name) {
  const std::size_t numbers = std::min(name.find(", seq = "), name.find(", op_id = "));
  if (numbers == std::string_view::npos) return {name};
  return {name.substr(0, numbers), RangeKind::framework_operator};
}

}  // namespace dispatchprobe::record

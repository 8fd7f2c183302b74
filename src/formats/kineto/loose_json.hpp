#pragma once

#include <cstddef>
#include <string>
#include <string_view>

// JSON as Kineto writes it: by printing, so with whatever quotes, backslashes and bytes a name held.
namespace dispatchprobe::formats {

struct Extent {
  enum class Status { whole, unfinished, too_deep, string_too_long };

  Status status = Status::unfinished;
  std::size_t length = 0;
  bool irregular = false;  // it has a string that a strict parser would end elsewhere or read wrongly
};

// Measures the value that `text` starts with, without parsing it.
Extent measure_value(std::string_view text);

// Strict JSON for a whole value: quotes and backslashes escaped, stray bytes replaced, bare words made null.
std::string repaired(std::string_view value);

}  // namespace dispatchprobe::formats

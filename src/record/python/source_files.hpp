#pragma once

#include <map>
#include <string>
#include <string_view>

#include "record/python/line_table.hpp"

namespace dispatchprobe::record::python {

// The program's source, read while it runs: the files may be changed or gone when the recording is analyzed.
class SourceFiles {
 public:
  // Empty if it cannot be read. Valid until the next call.
  std::string_view line(const std::string& file, int number);

 private:
  std::map<std::string, std::string> texts_;
  std::size_t kept_bytes_ = 0;
};

// Without its indent, and cut to a length that a report can show.
std::string source_to_store(std::string_view line);

// What the expression at this position calls, as the line spells it: "gc.collect". Empty if it is no plain call.
std::string_view name_called_at(std::string_view line, const Position& position);

}  // namespace dispatchprobe::record::python

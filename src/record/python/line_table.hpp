#pragma once

#include <cstdint>
#include <string_view>

namespace dispatchprobe::record::python {

struct Position {
  int line = 0;    // 0: the instruction has none
  int column = 0;  // in bytes, of the expression that is being evaluated
  int end_column = 0;
  bool spans_lines = false;  // then end_column is of a later line
};

// Reads a code object's co_linetable, as CPython's Objects/lnotab_notes.txt and locations.md describe it. `unit`
// counts instructions of two bytes. 3.10 has no columns.
Position position_in(std::string_view table, int minor_version, int first_line, std::int64_t unit);

}  // namespace dispatchprobe::record::python

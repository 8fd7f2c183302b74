#pragma once

#include <string>
#include <vector>

#include "report/page.hpp"

namespace dispatchprobe::report {

enum class Align {
  left,
  right,
  name,   // left, and cut short where the page is too narrow
  prose,  // left, and wrapped; for the last column only
};

struct Column {
  std::string heading;
  Align align = Align::left;
};

// Columns with no text below their heading are left out, and so is a heading row with no text.
struct Table {
  std::vector<Column> columns;
  std::vector<std::vector<Piece>> rows;  // a row may be shorter than the columns
};

void write_table(Page& page, const Table& table, std::size_t indent = 2);

}  // namespace dispatchprobe::report

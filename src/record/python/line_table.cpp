#include "record/python/line_table.hpp"

namespace dispatchprobe::record::python {
namespace {

// Gives zeros past the end.
class TableBytes {
 public:
  explicit TableBytes(std::string_view bytes) : bytes_(bytes) {}

  bool ended() const { return at_ >= bytes_.size(); }
  int byte() { return ended() ? 0 : static_cast<std::uint8_t>(bytes_[at_++]); }

  int varint() {
    int value = 0;
    for (int shift = 0, part = 64; (part & 64) != 0 && shift < 30; shift += 6) {
      part = byte();
      value |= (part & 63) << shift;
    }
    return value;
  }

  int signed_varint() {
    const int value = varint();
    return (value & 1) != 0 ? -(value >> 1) : value >> 1;
  }

 private:
  std::string_view bytes_;
  std::size_t at_ = 0;
};

int line_number(std::int64_t line) { return line > 0 && line <= INT32_MAX ? static_cast<int>(line) : 0; }

// Pairs of a length in bytes and a change of line.
Position position_in_pairs(TableBytes table, std::int64_t line, std::int64_t unit) {
  constexpr int no_line = -128;
  for (std::int64_t end = 0; !table.ended();) {
    end += table.byte();
    const int change = (table.byte() ^ 128) - 128;
    if (change != no_line) line += change;
    if (2 * unit < end) return {change == no_line ? 0 : line_number(line)};
  }
  return {};
}

// Each entry begins with a byte that holds its form and its length in units.
Position position_in_entries(TableBytes table, std::int64_t line, std::int64_t unit) {
  enum Form { one_line = 10, no_columns = 13, long_form = 14, no_location = 15 };
  for (std::int64_t end = 0; !table.ended();) {
    const int head = table.byte();
    const int form = (head >> 3) & 15;
    Position position;
    if (form == long_form) {
      line += table.signed_varint();
      position.spans_lines = table.varint() > 0;
      position.column = table.varint() - 1;
      position.end_column = table.varint() - 1;
    } else if (form == no_columns) {
      line += table.signed_varint();
    } else if (form < one_line) {
      const int columns = table.byte();
      position.column = form * 8 + ((columns >> 4) & 7);
      position.end_column = position.column + (columns & 15);
    } else if (form != no_location) {
      line += form - one_line;
      position.column = table.byte();
      position.end_column = table.byte();
    }
    end += (head & 7) + 1;
    position.line = form == no_location ? 0 : line_number(line);
    if (unit < end) return position;
  }
  return {};
}

}  // namespace

Position position_in(std::string_view table, int minor_version, int first_line, std::int64_t unit) {
  return (minor_version == 10 ? position_in_pairs : position_in_entries)(TableBytes(table), first_line, unit);
}

}  // namespace dispatchprobe::record::python

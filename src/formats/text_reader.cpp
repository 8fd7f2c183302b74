#include "formats/text_reader.hpp"

#include <array>
#include <utility>

namespace dispatchprobe::formats {
namespace {

struct Encoding {
  std::size_t mark_bytes = 0;
  bool utf16 = false;
  bool big_endian = false;
};

Encoding encoding_of(std::string_view head) {
  if (head.starts_with("\xEF\xBB\xBF")) return {3};
  if (head.starts_with("\xFF\xFE")) return {2, true, false};
  if (head.starts_with("\xFE\xFF")) return {2, true, true};
  if (head.size() >= 2 && (head[0] == 0) != (head[1] == 0)) return {0, true, head[0] == 0};
  return {};
}

char16_t unit_at(std::string_view bytes, std::size_t at, bool big_endian) {
  const auto high = static_cast<unsigned char>(bytes[big_endian ? at : at + 1]);
  const auto low = static_cast<unsigned char>(bytes[big_endian ? at + 1 : at]);
  return static_cast<char16_t>(high << 8U | low);
}

void append_utf8(std::string& text, char32_t value) {
  constexpr std::array<char32_t, 4> leads{0x00, 0xC0, 0xE0, 0xF0};
  unsigned tail = value < 0x80 ? 0 : value < 0x800 ? 1 : value < 0x10000 ? 2 : 3;
  text += static_cast<char>(leads[tail] | value >> (6 * tail));
  while (tail-- > 0) text += static_cast<char>(0x80U | (value >> (6 * tail) & 0x3FU));
}

}  // namespace

TextReader::TextReader(InputFile& file) : file_(file) {
  const Encoding encoding = encoding_of(file.head());
  utf16_ = encoding.utf16;
  big_endian_ = encoding.big_endian;
  std::string mark(encoding.mark_bytes, '\0');
  file.read(mark);
}

bool TextReader::append_to(std::string& text, std::size_t bytes) {
  if (!utf16_) {
    const std::size_t before = text.size();
    text.resize(before + bytes);
    text.resize(before + file_.read(std::span(text).subspan(before)));
    return text.size() > before;
  }
  std::string piece(bytes + bytes % 2, '\0');
  piece.resize(file_.read(piece));
  for (std::size_t at = 0; at + 1 < piece.size(); at += 2) {
    const char16_t unit = unit_at(piece, at, big_endian_);
    const char16_t high = std::exchange(high_surrogate_, 0);
    if (unit >= 0xD800 && unit < 0xDC00) {
      high_surrogate_ = unit;
    } else if (high != 0 && unit >= 0xDC00 && unit < 0xE000) {
      append_utf8(text, 0x10000U + ((high - 0xD800U) << 10U) + (unit - 0xDC00U));
    } else {
      append_utf8(text, unit);
    }
  }
  return !piece.empty();
}

std::string read_text_file(const std::filesystem::path& path, std::size_t most_bytes) {
  constexpr std::size_t piece_bytes = 16384;
  InputFile file(path);
  TextReader reader(file);
  std::string text;
  while (text.size() <= most_bytes && reader.append_to(text, piece_bytes)) {
  }
  return text;
}

char first_visible_character(std::string_view head) {
  const Encoding encoding = encoding_of(head);
  const std::size_t width = encoding.utf16 ? 2 : 1;
  for (std::size_t at = encoding.mark_bytes; at + width <= head.size(); at += width) {
    const char16_t unit =
        encoding.utf16 ? unit_at(head, at, encoding.big_endian) : static_cast<unsigned char>(head[at]);
    if (unit != ' ' && unit != '\t' && unit != '\r' && unit != '\n')
      return unit > 0 && unit < 0x80 ? static_cast<char>(unit) : '?';
  }
  return 0;
}

}  // namespace dispatchprobe::formats

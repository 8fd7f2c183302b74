#pragma once

#include <cstddef>
#include <cstdio>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace dispatchprobe::report {

enum class Medium { terminal, markdown, html };

struct Style {
  std::size_t width = 100;  // columns
  bool colour = false;
  bool ascii = false;
  bool details = false;  // everything that is known, rather than one screen
  Medium medium = Medium::terminal;
};

// The terminal's width and colours where the stream is one, and ASCII where the locale has no UTF-8.
Style style_for(std::FILE* stream);

enum class Tone { plain, strong, faint, good, caution, bad, accent };

// Text in one tone. It may come from a user's file: each writer makes it printable.
struct Piece {
  Piece(std::string words = {}, Tone shown_as = Tone::plain) : text(std::move(words)), tone(shown_as) {}
  Piece(std::string_view words, Tone shown_as = Tone::plain) : text(words), tone(shown_as) {}
  Piece(const char* words, Tone shown_as = Tone::plain) : text(words), tone(shown_as) {}

  std::string text;
  Tone tone;
};

// These count a code point as a column.
std::size_t columns_of(std::string_view text);
std::string padded(std::string_view text, std::size_t columns);
std::string shortened(std::string_view text, std::size_t columns);  // ends with … where it was cut

// Text for a terminal, laid out top to bottom.
class Page {
 public:
  explicit Page(const Style& style) : style_(style) {}

  const Style& style() const { return style_; }
  const std::string& text() const { return text_; }

  // As this page would write it, and in no more than so many columns. Measure text only after this.
  std::string spelling_of(std::string_view text, std::size_t columns = std::string::npos) const;

  // One line, however long.
  void line(const std::vector<Piece>& pieces);

  // Wraps the body to the page's width, hanging after `lead`, or below it where that leaves little room.
  void paragraph(const Piece& body, const Piece& lead = {}) { hanging(body, {lead}); }
  void hanging(const Piece& body, std::vector<Piece> lead);

  // An empty line before whatever comes next, unless that starts the page.
  void gap() { gap_wanted_ = !text_.empty(); }

 private:
  Style style_;
  std::string text_;
  bool gap_wanted_ = false;
};

}  // namespace dispatchprobe::report

#include "formats/kineto/loose_json.hpp"

#include <algorithm>
#include <array>
#include <cctype>

#include "base/text.hpp"
#include "formats/limits.hpp"

namespace dispatchprobe::formats {
namespace {

constexpr std::size_t nowhere = std::string_view::npos;
constexpr std::string_view json_blanks = " \t\r\n";
constexpr std::string_view word_ends = " \t\r\n,:]}[{\"";

constexpr std::array<bool, 256> byte_set(std::string_view members) {
  std::array<bool, 256> set{};
  for (const char member : members) set[static_cast<unsigned char>(member)] = true;
  return set;
}

// Every byte of the file passes through here.
std::size_t find_any(std::string_view text, std::size_t at, const std::array<bool, 256>& set) {
  while (at < text.size() && !set[static_cast<unsigned char>(text[at])]) ++at;
  return at;
}

std::string_view without_leading_blanks(std::string_view text) {
  return text.substr(std::min(text.find_first_not_of(json_blanks), text.size()));
}

struct StringSpan {
  std::size_t close = nowhere;  // of the closing quote
  bool literal_backslashes = false;
  bool bare_quotes = false;
};

// Whether `rest` is what follows a value in an object: its end, or a comma and a key.
bool continues_object(std::string_view rest) {
  rest = without_leading_blanks(rest);
  if (!rest.starts_with(',')) return rest.starts_with('}');
  rest = without_leading_blanks(rest.substr(1));
  if (!rest.starts_with('"')) return rest.starts_with('}');
  const std::size_t key_close = rest.find('"', 1);
  return key_close != nowhere && without_leading_blanks(rest.substr(key_close + 1)).starts_with(':');
}

// Only these hold users' names. Leniency with a key would let a damaged event swallow the next.
bool is_object_value(std::string_view text, std::size_t open) {
  const std::size_t before = text.substr(0, open).find_last_not_of(json_blanks);
  return before == nowhere || text[before] == ':';
}

// A quote closes a string only where JSON can go on after it. Once a string has had a bare quote, a comma is too
// little to go by: the name may be f("a", "b").
bool closes_string(std::string_view text, std::size_t open, std::size_t quote, bool has_bare_quotes) {
  const std::string_view rest = text.substr(quote + 1);
  if (rest.starts_with(':')) return true;
  if (has_bare_quotes) return continues_object(rest);
  if (rest.starts_with(',')) return true;
  const std::string_view next = without_leading_blanks(rest).substr(0, 1);
  return next.find_first_not_of(",:]}") == nowhere || !is_object_value(text, open);
}

bool is_escape(std::string_view from_backslash) {
  if (from_backslash.size() < 2) return true;  // too soon to say
  if (from_backslash[1] != 'u') return std::string_view("\"\\/bfnrt").find(from_backslash[1]) != nowhere;
  return std::ranges::all_of(from_backslash.substr(2, 4),
                             [](unsigned char digit) { return std::isxdigit(digit) != 0; });
}

// In C:\temp\new every backslash would pass for an escape.
bool follows_drive_letter(std::string_view text, std::size_t open, std::size_t backslash) {
  return backslash == open + 3 && std::isalpha(static_cast<unsigned char>(text[open + 1])) != 0 &&
         text[open + 2] == ':' && !text.substr(backslash).starts_with("\\\\") &&
         !text.substr(backslash).starts_with("\\\"");
}

StringSpan scan_string(std::string_view text, std::size_t open) {
  static constexpr auto stops = byte_set("\"\\");
  StringSpan span;
  for (std::size_t at = open + 1; (at = find_any(text, at, stops)) < text.size(); ++at) {
    if (text[at] == '"') {
      if (closes_string(text, open, at, span.bare_quotes)) {
        span.close = at;
        break;
      }
      span.bare_quotes = true;
    } else if (!span.literal_backslashes) {
      span.literal_backslashes = !is_escape(text.substr(at)) || follows_drive_letter(text, open, at);
      if (!span.literal_backslashes) ++at;
    }
  }
  return span;
}

void append_repaired_string(std::string& json, std::string_view inside, bool literal_backslashes) {
  const std::string clean = printable(inside);
  json += '"';
  for (std::size_t at = 0; at < clean.size(); ++at) {
    if (clean[at] == '\\' && !literal_backslashes && at + 1 < clean.size()) {
      json += clean[at++];
    } else if (clean[at] == '\\' || clean[at] == '"') {
      json += '\\';
    }
    json += clean[at];
  }
  json += '"';
}

bool is_json_word(std::string_view word) {
  return word == "true" || word == "false" || word == "null" || word.find_first_not_of("0123456789+-.eE") == nowhere;
}

void append_punctuation(std::string& json, char mark) {
  const char before = json.empty() ? '\0' : json.back();
  const bool ends_value = mark == ',' || mark == '}' || mark == ']';
  if (ends_value && before == ':') json += "null";
  if (ends_value && before == ',') json.pop_back();
  if (mark != ',' || (before != '{' && before != '[')) json += mark;
}

}  // namespace

Extent measure_value(std::string_view text) {
  static constexpr auto stops = byte_set("\"{}[]");
  using enum Extent::Status;
  if (text.empty()) return {};
  if (text.front() != '"' && text.front() != '{' && text.front() != '[') {
    const std::size_t end = text.find_first_of(",]}\n\"", 1);
    return end == nowhere ? Extent{} : Extent{whole, end};
  }
  bool irregular = false;
  int depth = 0;
  for (std::size_t at = 0; (at = find_any(text, at, stops)) < text.size(); ++at) {
    if (text[at] == '"') {
      const StringSpan span = scan_string(text, at);
      if (std::min(span.close, text.size()) - at > limits::string_bytes + 1) return {string_too_long};
      if (span.close == nowhere) break;
      irregular = irregular || span.literal_backslashes || span.bare_quotes;
      at = span.close;
    } else if (text[at] == '{' || text[at] == '[') {
      if (++depth > limits::nesting) return {too_deep};
    } else {
      --depth;
    }
    if (depth == 0) return {whole, at + 1, irregular};
  }
  return {};
}

std::string repaired(std::string_view value) {
  std::string json;
  json.reserve(value.size());
  for (std::size_t at = 0; (at = value.find_first_not_of(json_blanks, at)) != nowhere;) {
    if (value[at] == '"') {
      const StringSpan span = scan_string(value, at);
      const std::size_t close = std::min(span.close, value.size());
      append_repaired_string(json, value.substr(at + 1, close - at - 1), span.literal_backslashes);
      at = close + 1;
    } else if (word_ends.find(value[at]) != nowhere) {
      append_punctuation(json, value[at++]);
    } else {
      const std::string_view word = value.substr(at, value.find_first_of(word_ends, at) - at);
      if (!json.ends_with("null")) json += is_json_word(word) ? word : "null";
      at += word.size();
    }
  }
  return json;
}

}  // namespace dispatchprobe::formats

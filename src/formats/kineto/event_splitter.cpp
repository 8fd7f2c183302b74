#include "formats/kineto/event_splitter.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <optional>
#include <string>

#include "formats/kineto/loose_json.hpp"
#include "formats/limits.hpp"
#include "formats/text_reader.hpp"

namespace dispatchprobe::formats {
namespace {

// A disk or a network that loses a block gives zeros. One zero alone may be a stray byte in a name.
bool has_hole(std::string_view text) { return text.find(std::string_view("\0\0\0\0", 4)) != std::string_view::npos; }

// Each event has one phase, so with two, the end of the first is lost.
bool has_two_phases(std::string_view text) {
  int phases = 0;
  for (std::size_t at = 0; (at = text.find("ph\"", at + 1)) != std::string_view::npos;) {
    if (text[at - 1] == '"' && text.substr(at + 3).starts_with(':') && ++phases == 2) return true;
  }
  return false;
}

// Hands out JSON values from a window that moves over the file.
class JsonWindow {
 public:
  struct Value {
    std::string_view json;
    bool irregular = false;
  };

  explicit JsonWindow(InputFile& file) : file_(file), reader_(file) {}

  // The next character that is not blank, which stays unread; 0 at the end of the file. Commas between values
  // count as blanks, so one too many or too few does no harm.
  char peek(bool past_commas = true) {
    std::size_t passed = 0;
    for (; at_ < text_.size() || extend(); ++at_) {
      const char next = text_[at_];
      if (next != ' ' && next != '\n' && (next != ',' || !past_commas) && next != '\r' && next != '\t') return next;
      if (++passed > limits::event_bytes) refuse("a run of blanks", format_size(limits::event_bytes));
    }
    return 0;
  }

  bool take(char mark) {
    if (peek(false) != mark) return false;
    ++at_;
    return true;
  }

  // Valid until the next call. Empty if the file ends first, or the value is damaged.
  std::optional<Value> take_value(bool is_event = false) {
    peek();
    do {
      const std::string_view rest = std::string_view(text_).substr(at_);
      const Extent extent = measure_value(rest);
      using enum Extent::Status;
      const std::string_view seen = extent.status == whole ? rest.substr(0, extent.length) : rest;
      if (has_hole(seen) || (is_event && has_two_phases(seen))) return std::nullopt;
      if (extent.status == too_deep) refuse("nesting", fmt::format("{} levels", limits::nesting));
      if (extent.status == string_too_long) refuse("a string", format_size(limits::string_bytes));
      if (seen.size() > limits::event_bytes) refuse("an event or a property", format_size(limits::event_bytes));
      if (extent.status == whole) {
        at_ += extent.length;
        return Value{seen, extent.irregular};
      }
    } while (extend());
    return std::nullopt;
  }

  // Passes over damage, to the next object that follows another in an array. False if there is none.
  bool skip_to_an_event() {
    std::string_view wanted = "},{";
    for (; at_ < text_.size() || extend(); ++at_) {
      const char next = text_[at_];
      if (next == ' ' || next == '\n' || next == '\r' || next == '\t') continue;
      wanted = next == wanted.front() ? wanted.substr(1) : next == '}' ? ",{" : "},{";
      if (wanted.empty()) return true;
    }
    return false;
  }

  bool at_end() { return peek() == 0 && at_ == text_.size(); }

 private:
  // An unfinished value is measured again from its start, so the window doubles to keep that linear.
  bool extend() {
    text_.erase(0, at_);
    at_ = 0;
    const std::size_t before = text_.size();
    while (text_.size() == before) {
      if (!reader_.append_to(text_, std::max<std::size_t>(256 * kibibyte, before))) return false;
    }
    return true;
  }

  [[noreturn]] void refuse(std::string_view what, const std::string& limit) const {
    throw file_.refusal(
        fmt::format("has {} past the limit of {}. No profiler writes that: record or copy it again.", what, limit));
  }

  InputFile& file_;
  TextReader reader_;
  std::string text_;
  std::size_t at_ = 0;
};

// Reads through the closing bracket, or as far as there are whole events.
bool split_event_array(JsonWindow& window, TracePieces& pieces) {
  while (window.peek() == '{') {
    const auto event = window.take_value(true);
    if (!event) return false;
    pieces.event(event->json, event->irregular);
  }
  return window.take(']');
}

SplitOutcome split_trace_object(JsonWindow& window, TracePieces& pieces) {
  SplitOutcome outcome;
  while (window.peek() == '"') {
    const auto quoted = window.take_value();
    if (!quoted) return outcome;
    const std::string key(quoted->json.substr(1, quoted->json.size() - 2));
    if (!window.take(':')) return outcome;
    pieces.key(key);
    if (key == "traceEvents" && window.take('[')) {
      outcome.has_events = true;
      if (!split_event_array(window, pieces)) return outcome;
    } else if (window.peek(false) == ',' || window.peek(false) == '}') {
      continue;
    } else if (const auto value = window.take_value()) {
      pieces.property(key, value->json);
    } else {
      return outcome;
    }
  }
  outcome.complete = window.take('}');
  return outcome;
}

}  // namespace

SplitOutcome split_events(InputFile& file, TracePieces& pieces) {
  JsonWindow window(file);
  SplitOutcome outcome;
  if (window.take('{')) {
    outcome = split_trace_object(window, pieces);
  } else if (window.take('[')) {
    outcome.has_events = window.peek() == '{';
    outcome.complete = split_event_array(window, pieces);
  }
  // Reading to the end also has gzip's checksum checked.
  outcome.complete = outcome.complete && window.at_end() && !file.damaged();
  while (!outcome.complete && window.skip_to_an_event()) {
    if (split_event_array(window, pieces)) split_trace_object(window, pieces);
  }
  return outcome;
}

}  // namespace dispatchprobe::formats

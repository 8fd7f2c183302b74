#include "cli/help/syntax.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "base/text.hpp"

namespace dispatchprobe::cli {

Offer offer_for(const Option& option) {
  const std::string& value = option.value_name;
  if (value == "FILE" || value == "PATH") return {Offer::Kind::files};
  if (value.starts_with("PROGRAM")) return {Offer::Kind::program};
  std::vector<std::string_view> words(option.choices.begin(), option.choices.end());
  if (words.empty() && !value.empty()) {
    words = split_list(value, '|');
    std::erase_if(words, [](std::string_view word) { return word != lower_case(word); });  // capitals stand for a value
  }
  if (words.empty()) return {};
  const bool is_list = value == "LIST" || value.find(',') != std::string::npos;
  return {is_list ? Offer::Kind::word_list : Offer::Kind::word, fmt::format("{}", fmt::join(words, " "))};
}

std::string option_label(const Option& option) {
  if (!is_positional(option)) {
    return fmt::format("{}{}{}", fmt::join(split_list(option.names), ", "), option.value_name.empty() ? "" : " ",
                       option.value_name);
  }
  // Names in capitals tell BEFORE from AFTER, where the values' names would not.
  const std::string& name = option.names == lower_case(option.names) ? option.value_name : option.names;
  return option.many ? name + "..." : name;
}

std::string synopsis_of(const Command& command) {
  std::vector<std::string> parts;
  std::string program;
  bool has_more = false;
  for (const Option& option : command.options) {
    if (offer_for(option).kind == Offer::Kind::program) {
      program = "-- " + option_label(option);
    } else if (option.required) {
      parts.push_back(option_label(option));
    } else if (is_positional(option)) {
      parts.push_back("[" + option_label(option) + "]");
    } else {
      has_more = true;
    }
  }
  if (has_more) parts.emplace_back("[OPTIONS]");
  if (!program.empty()) parts.push_back(program);
  return fmt::format("{}", fmt::join(parts, " "));
}

std::string with_backslashes(std::string_view text, std::string_view before) {
  std::string escaped;
  for (const char letter : text) {
    if (before.find(letter) != std::string_view::npos) escaped += '\\';
    escaped += letter;
  }
  return escaped;
}

Examples split_examples(std::string_view text) {
  Examples examples;
  while (!text.empty()) {
    const std::string_view line = text.substr(0, text.find('\n'));
    if (!trimmed(line).empty()) (line.starts_with(' ') ? examples.lines : examples.notes).push_back(trimmed(line));
    text.remove_prefix(std::min(line.size() + 1, text.size()));
  }
  return examples;
}

}  // namespace dispatchprobe::cli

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

Examples split_examples(std::string_view text) {
  Examples examples;
  for (const std::string_view line : split_list(text, '\n')) {
    const std::size_t gap = std::min(line.find("  "), line.size());
    if (line.find("dispatchprobe ") != std::string_view::npos) {
      examples.lines.emplace_back(line.substr(0, gap), trimmed(line.substr(gap)));
    } else if (!line.empty()) {
      examples.notes.push_back(line);
    }
  }
  return examples;
}

}  // namespace dispatchprobe::cli

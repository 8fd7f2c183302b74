#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "cli/command.hpp"

// What an Option's names and its value's name imply.
namespace dispatchprobe::cli {

inline bool is_positional(const Option& option) { return !option.names.starts_with('-'); }

// What a shell can offer as an option's value.
struct Offer {
  enum class Kind { nothing, files, program, word, word_list };
  Kind kind = Kind::nothing;
  std::string words;  // with spaces between them; none needs quoting
};

// FILE and PATH are files, PROGRAM ARGS is a command line, and LIST or a name with a comma is a list.
Offer offer_for(const Option& option);

std::string option_label(const Option& option);   // "-o, --output FILE", or "FILE..." for a positional argument
std::string synopsis_of(const Command& command);  // what follows its name: "FILE --to FORMAT [OPTIONS]"

// A line that runs dispatchprobe is an example, and any other is a note.
struct Examples {
  std::vector<std::pair<std::string_view, std::string_view>> lines;  // a command, and the remark beside it
  std::vector<std::string_view> notes;
};
Examples split_examples(std::string_view text);

}  // namespace dispatchprobe::cli

#include "base/symbol_names.hpp"

#include <algorithm>

namespace dispatchprobe {

std::string_view bare_function_name(std::string_view function) {
  constexpr std::string_view anonymous = "(anonymous namespace)::";
  if (function.starts_with('[')) return function;  // stands for a name, as "[generated code]" does
  std::size_t start = 0;
  std::size_t end = function.size();
  int depth = 0;
  for (std::size_t at = 0; at < function.size(); ++at) {
    const char character = function[at];
    if (depth == 0 && function.substr(at).starts_with(anonymous)) {
      start = at + anonymous.size();
      at = start - 1;
    } else if (function.substr(0, at).ends_with("operator") && function.substr(at).starts_with("()")) {
      ++at;
    } else if (character == '<') {
      if (depth++ == 0) end = at;
    } else if (character == '>' && depth > 0) {
      // The arguments were a class's or a return type's if more of a name follows.
      if (--depth == 0 && at + 1 < function.size() && function[at + 1] != '(') end = function.size();
    } else if (depth == 0 && character == '(') {
      end = std::min(end, at);
      break;
    } else if (depth == 0 && character == ' ' && !function.substr(0, at).ends_with("operator")) {
      start = at + 1;
    }
  }
  return start < end ? function.substr(start, end - start) : function;
}

}  // namespace dispatchprobe

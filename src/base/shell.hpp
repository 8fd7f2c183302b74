#pragma once

#include <string>
#include <string_view>

#include "base/text.hpp"

namespace dispatchprobe {

inline std::string posix_shell_word(std::string_view text) {
  constexpr std::string_view plain = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_-+/.,:@";
  if (!text.empty() && text.find_first_not_of(plain) == std::string_view::npos) return std::string(text);
  return "'" + replaced(text, '\'', "'\\''") + "'";
}

// PowerShell also takes the four typographic quotes, U+2018 to U+201B, for an apostrophe.
inline std::string powershell_word(std::string_view text) {
  constexpr std::string_view plain = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_-+/\\.:";
  if (!text.empty() && text.find_first_not_of(plain) == std::string_view::npos) return std::string(text);
  std::string word = "'";
  for (; !text.empty(); text.remove_prefix(1)) {
    for (const std::string_view quote : {"'", "\u2018", "\u2019", "\u201A", "\u201B"}) {
      if (text.starts_with(quote)) word += quote;
    }
    word += text.front();
  }
  return word + "'";
}

// The text as one word of this system's shell, for a command that the user will paste.
inline std::string shell_word(std::string_view text) {
#ifdef _WIN32
  return powershell_word(text);
#else
  return posix_shell_word(text);
#endif
}

}  // namespace dispatchprobe

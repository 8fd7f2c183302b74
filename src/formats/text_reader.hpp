#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "formats/input_file.hpp"

namespace dispatchprobe::formats {

// A text file as UTF-8 with no byte-order mark, whether it was saved so or as UTF-16, which is how Windows
// PowerShell saves what is redirected. Bytes that are not UTF-8 pass through.
class TextReader {
 public:
  explicit TextReader(InputFile& file);

  // Appends the text of the next `bytes` bytes. False if the file had none left.
  bool append_to(std::string& text, std::size_t bytes);

 private:
  InputFile& file_;
  bool utf16_ = false;
  bool big_endian_ = false;
  char16_t high_surrogate_ = 0;  // one that ended the last piece
};

// A whole file, so decoded. Reading stops soon after `most_bytes`, for the caller to refuse.
std::string read_text_file(const std::filesystem::path& path, std::size_t most_bytes);

// The first character that is not blank, in any of those encodings; 0 if there is none.
char first_visible_character(std::string_view head);

}  // namespace dispatchprobe::formats

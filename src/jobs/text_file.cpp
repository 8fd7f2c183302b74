#include "jobs/text_file.hpp"

#include "base/units.hpp"
#include "formats/text_reader.hpp"

namespace dispatchprobe::jobs {

std::string read_text_file(const std::filesystem::path& path, std::size_t most_bytes) {
  formats::InputFile file(path);
  formats::TextReader reader(file);
  std::string text;
  while (text.size() <= most_bytes && reader.append_to(text, 16 * kibibyte)) {
  }
  return text;
}

}  // namespace dispatchprobe::jobs

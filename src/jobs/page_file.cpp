#include "jobs/page_file.hpp"

#include <fmt/core.h>

#include <fstream>

#include "base/error.hpp"
#include "jobs/output.hpp"

namespace dispatchprobe::jobs {
namespace {

// `analyze --html a.dprobe b.dprobe` is an easy slip, and must not cost a recording.
bool holds_other_than_a_page(const std::filesystem::path& path) {
  std::error_code ignored;
  if (!std::filesystem::is_regular_file(path, ignored) || path.extension() == ".html") return false;
  std::string first_word;
  std::ifstream file(path, std::ios::binary);
  file.width(16);
  return (file >> first_word) && first_word != "<!doctype";
}

}  // namespace

PageFile::PageFile(const std::filesystem::path& path, const std::vector<std::filesystem::path>& other_files) {
  if (path.empty()) return;
  for (const std::filesystem::path& other : other_files) {
    if (name_one_file(path, other))
      throw BadInput(fmt::format("--html names {}, which this command uses already. Give the page a file of its own.",
                                 path.string()));
  }
  if (holds_other_than_a_page(path)) {
    throw BadInput(fmt::format("--html would replace {}, which is not a page. Name the page, as in --html report.html.",
                               path.string()));
  }
  pending_.emplace(path);
}

}  // namespace dispatchprobe::jobs

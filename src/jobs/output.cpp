#include "jobs/output.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstdio>
#include <fstream>

#include "base/error.hpp"
#include "platform/terminal.hpp"
#include "report/json_report.hpp"
#include "report/text_report.hpp"

namespace dispatchprobe::jobs {
namespace {

std::string render_in_style(const Report& report, Format format, const report::Style& style) {
  return format == Format::json ? report::render_json(report) : report::render_text(report, style);
}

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

void refuse_overwriting(std::string_view option, const std::filesystem::path& written,
                        const std::vector<std::filesystem::path>& others) {
  std::error_code ignored;
  const auto resolved = [&](const std::filesystem::path& path) {
    return path.empty() ? path : std::filesystem::weakly_canonical(std::filesystem::absolute(path, ignored), ignored);
  };
  if (resolved(written).empty() || std::filesystem::is_other(written, ignored)) return;
  if (std::ranges::count(others, resolved(written), resolved) == 0) return;
  throw BadInput(fmt::format("{} would replace {}, which this command uses already. Choose another path.", option,
                             written.string()));
}

void print(std::string_view text) { platform::write_to_willing_reader(stdout, text); }

report::Style stdout_style(const Output& output) {
  report::Style style = report::style_for(stdout);
  style.details = output.details;
  style.medium = file_style(output).medium;
  return style;
}

report::Style file_style(const Output& output) {
  return {.details = output.details,
          .medium = output.format == Format::markdown ? report::Medium::markdown : report::Medium::terminal};
}

std::string render_report(const Report& report, const Output& output) {
  return render_in_style(report, output.format, file_style(output));
}

void print_report(const Report& report, const Output& output) {
  print(render_in_style(report, output.format, stdout_style(output)));
}

PageFile::PageFile(const std::filesystem::path& path, const std::vector<std::filesystem::path>& other_files) {
  if (path.empty()) return;
  refuse_overwriting("--html", path, other_files);
  if (holds_other_than_a_page(path)) {
    throw BadInput(fmt::format("--html would replace {}, which is not a page. Name the page, as in --html report.html.",
                               path.string()));
  }
  pending_.emplace(path);
}

}  // namespace dispatchprobe::jobs

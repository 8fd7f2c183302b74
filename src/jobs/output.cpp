#include "jobs/output.hpp"

#include <cstdio>

#include "report/json_report.hpp"
#include "report/text_report.hpp"

namespace dispatchprobe::jobs {
namespace {

std::string render_in_style(const Report& report, Format format, const report::Style& style) {
  return format == Format::json ? report::render_json(report) : report::render_text(report, style);
}

}  // namespace

bool name_one_file(const std::filesystem::path& one, const std::filesystem::path& other) {
  if (one.empty() || other.empty()) return false;
  std::error_code ignored;
  const auto resolved = [&](const std::filesystem::path& path) {
    return std::filesystem::weakly_canonical(std::filesystem::absolute(path, ignored), ignored);
  };
  return !resolved(one).empty() && resolved(one) == resolved(other);
}

void print(std::string_view text) {
  std::fwrite(text.data(), 1, text.size(), stdout);
  std::fflush(stdout);  // so that it precedes any later message on standard error
}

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

}  // namespace dispatchprobe::jobs

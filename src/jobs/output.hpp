#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include "base/enum_names.hpp"
#include "model/report.hpp"
#include "report/page.hpp"

namespace dispatchprobe::jobs {

// Each command says which of these it offers.
enum class Format { text, json, csv, markdown, junit, prometheus };
constexpr auto enum_names(Format /*tag*/) { return spelt("text", "json", "csv", "markdown", "junit", "prometheus"); }

struct Output {
  Format format = Format::text;
  bool details = false;
  std::filesystem::path html;  // where to write a page as well; empty for none
};

// Neither need exist yet. An empty path names none.
bool name_one_file(const std::filesystem::path& one, const std::filesystem::path& other);

void print(std::string_view text);  // to standard output; main reports a failed write
report::Style stdout_style(const Output& output);
report::Style file_style(const Output& output);

// As text, Markdown or JSON. The first is for a file, so it never has colour.
std::string render_report(const Report& report, const Output& output);
void print_report(const Report& report, const Output& output);

}  // namespace dispatchprobe::jobs

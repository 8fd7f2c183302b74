#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "base/enum_names.hpp"
#include "model/report.hpp"
#include "platform/files.hpp"
#include "report/html/html_report.hpp"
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

// Throws BadInput if the file that an option writes is one of the command's others. None need exist yet, an empty path
// names no file, and a device such as /dev/null may be named twice.
void refuse_overwriting(std::string_view option, const std::filesystem::path& written,
                        const std::vector<std::filesystem::path>& others);

void print(std::string_view text);  // to standard output; main reports a failed write
report::Style stdout_style(const Output& output);
report::Style file_style(const Output& output);

// As text, Markdown or JSON. The first is for a file, so it never has colour.
std::string render_report(const Report& report, const Output& output);
void print_report(const Report& report, const Output& output);

// The file that --html names, if it names one. Construct it before the work: it throws BadInput where the file cannot
// be written, is among the command's other files, or would replace something that is no page.
class PageFile {
 public:
  explicit PageFile(const std::filesystem::path& path, const std::vector<std::filesystem::path>& other_files = {});

  bool wanted() const { return pending_.has_value(); }

  template <typename... Results>
  void write(const Results&... results) {
    if (pending_) pending_->commit(report::render_html(results...));
  }

 private:
  std::optional<platform::PendingFile> pending_;
};

}  // namespace dispatchprobe::jobs

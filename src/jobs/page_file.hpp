#pragma once

#include <filesystem>
#include <optional>
#include <vector>

#include "platform/files.hpp"
#include "report/html/html_report.hpp"

namespace dispatchprobe::jobs {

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

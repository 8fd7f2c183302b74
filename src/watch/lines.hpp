#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "report/page.hpp"
#include "watch/sample.hpp"

namespace dispatchprobe::watch {

inline constexpr std::string_view lines_heading = "dispatchprobe watch";
inline constexpr std::string_view metric_prefix = "dispatchprobe_watch_";

// For a pipe or a log: a line for each subject, which starts with the time. A note is given when it first applies.
class LineWriter {
 public:
  explicit LineWriter(const report::Style& style) : style_(style) {}

  std::string text_of(const Sample& sample);

 private:
  report::Style style_;
  bool has_begun_ = false;
  std::vector<std::string> notes_;
};

// Prometheus's text format. What was not measured is left out.
std::string prometheus_text(const Sample& sample);

}  // namespace dispatchprobe::watch

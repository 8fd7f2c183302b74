#include "report/progress.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "platform/terminal.hpp"
#include "report/figures.hpp"
#include "report/page.hpp"

namespace dispatchprobe::report {

ProgressBar::ProgressBar(std::FILE* stream) : stream_(stream) {
  if (!platform::is_terminal(stream)) return;
  // The last column stays free: writing there would wrap, and a carriage return could not undo that.
  const int width = platform::terminal_width(stream);
  columns_ = static_cast<std::size_t>(width > 1 ? width : 80) - 1;
}

void ProgressBar::show(double share_done, std::string_view doing) {
  constexpr std::size_t cells = 20;
  if (columns_ == 0) return;
  const double share = std::clamp(share_done, 0.0, 1.0);
  const std::string line = fmt::format("[{}] {:3.0f}% {}", padded(format_bar(share, cells), cells), 100 * share, doing);
  draw(Page({.ascii = !platform::shows_utf8()}).spelling_of(line, columns_));
}

void ProgressBar::clear() { draw(""); }

void ProgressBar::draw(const std::string& line) {
  if (line == shown_) return;
  std::fprintf(stream_, "\r%s\r", padded(line, columns_of(shown_)).c_str());
  std::fflush(stream_);
  shown_ = line;
}

}  // namespace dispatchprobe::report

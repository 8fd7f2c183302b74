#pragma once

#include <cstddef>
#include <cstdio>
#include <string>
#include <string_view>

namespace dispatchprobe::report {

// One line that is redrawn in place, and erased on destruction. It writes nothing unless the stream is a terminal.
class ProgressBar {
 public:
  explicit ProgressBar(std::FILE* stream = stderr);
  ~ProgressBar() { clear(); }
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;

  void show(double share_done, std::string_view doing);  // from 0 to 1
  void clear();                                          // call it before printing anything else

 private:
  void draw(const std::string& line);

  std::FILE* stream_;
  std::size_t columns_ = 0;  // 0: no terminal
  std::string shown_;
};

}  // namespace dispatchprobe::report

#pragma once

#include <map>
#include <string>
#include <vector>

#include "report/page.hpp"
#include "watch/figures.hpp"

namespace dispatchprobe::watch {

using Line = std::vector<report::Piece>;

// What the screen shows: the latest sample, a short history of each figure, and a selection. Each subject is either
// open, with all its figures, or folded to one line. The selected one is open, and so are as many others as fit.
class View {
 public:
  void add(const Sample& sample);

  void move_selection(int rows);
  void select_next_process();
  const Subject& selected() const { return subjects_.at(selected_); }

  // No more lines than `rows`, none longer than the style's width. Their text is printable.
  std::vector<Line> lines(const report::Style& style, std::size_t rows);

 private:
  std::string history_of(const Subject& subject, std::size_t figure, std::size_t length) const;
  Line folded(const Subject& subject) const;
  std::vector<Line> opened(const Subject& subject, std::size_t width) const;
  std::vector<Line> body(std::size_t width, std::size_t rows);

  std::string heading_;
  std::vector<std::string> notes_;
  std::vector<Subject> subjects_;
  std::map<std::string, std::vector<std::vector<Figure>>> histories_;  // by a subject's key, then by figure
  std::size_t selected_ = 0;
  std::size_t scrolled_ = 0;  // lines of the body that are above the screen
};

}  // namespace dispatchprobe::watch

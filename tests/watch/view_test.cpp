#include "watch/view.hpp"

#include <gmock/gmock.h>

namespace dispatchprobe::watch {
namespace {

Sample with_processes(const std::vector<ProcessSample>& processes) {
  return {.gpus = {{.utilization = 1}}, .processes = processes, .notes = {"A note."}};
}

std::string text_on(View& view, std::size_t width = 80, std::size_t rows = 24) {
  std::string text;
  const std::vector<Line> lines = view.lines({.width = width}, rows);
  EXPECT_LE(lines.size(), rows);
  for (const Line& line : lines) {
    std::string joined;
    for (const report::Piece& piece : line) joined += piece.text;
    EXPECT_LE(report::columns_of(joined), width) << joined;
    text += joined + '\n';
  }
  return text;
}

TEST(WatchView, KeepsWithinAnySizeAndShowsNamesAsText) {
  View view;
  view.add(with_processes({{.pid = 1, .name = "\x1b[2J\n"}}));
  for (const std::size_t width : {0, 1, 39, 80, 500}) {
    for (const std::size_t rows : {0, 1, 4, 24}) EXPECT_EQ(text_on(view, width, rows).find('\x1b'), std::string::npos);
  }
}

TEST(WatchView, TheSelectionStaysWithItsProcess) {
  View view;
  view.add(with_processes({{.pid = 9}}));
  view.select_next_process();
  view.add(with_processes({{.pid = 1}, {.pid = 9}}));
  EXPECT_EQ(view.selected().id, "9");
  view.move_selection(-100);
  EXPECT_EQ(view.selected().kind, SubjectKind::gpu);
}

TEST(WatchView, AHistoryHasGapsAndIsNotHandedToAReusedPid) {
  View view;
  for (const Figure cores : {Figure(0), Figure(), Figure(2)})
    view.add(with_processes({{.pid = 9, .start = 1, .cpu_cores = cores}}));
  EXPECT_THAT(text_on(view), testing::HasSubstr("2.00 cores          ▁ █"));
  view.add(with_processes({{.pid = 9, .start = 2, .cpu_cores = 2}}));
  EXPECT_THAT(text_on(view), testing::HasSubstr("2.00 cores            █"));
}

TEST(WatchView, CountersAppearOnlyWhereTheyWereRead) {
  View view;
  view.add({.gpus = {{}}});
  EXPECT_THAT(text_on(view), testing::Not(testing::HasSubstr("occupancy")));
  view.add({.gpus = {{.achieved_occupancy = 0.03}}});
  EXPECT_THAT(text_on(view), testing::HasSubstr("occupancy             3%"));
}

}  // namespace
}  // namespace dispatchprobe::watch

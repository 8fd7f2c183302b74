#include <gtest/gtest.h>

#include "base/csv.hpp"
#include "report/figures.hpp"
#include "report/progress.hpp"
#include "report/table.hpp"

namespace dispatchprobe::report {
namespace {

TEST(Page, WrapsByColumnsAndHangsAfterTheLead) {
  Page page({.width = 11});
  page.paragraph("4× µs één twee", "→ ");
  EXPECT_EQ(page.text(), "→ 4× µs één\n  twee\n");
}

TEST(Page, KeepsAFigureWithItsUnit) {
  Page page({.width = 12});
  page.paragraph("it takes 4.2 ms now");
  EXPECT_EQ(page.text(), "it takes\n4.2 ms now\n");
}

TEST(Page, LeavesACommandOnOneLine) {
  Page page({.width = 10});
  page.paragraph("Run this now:\n  ncu --set full ./app");
  EXPECT_EQ(page.text(), "Run this\nnow:\n  ncu --set full ./app\n");
}

TEST(Page, ShortensBetweenCodePoints) {
  EXPECT_EQ(shortened("ééééé", 3), "éé…");
  EXPECT_EQ(shortened("ééé", 3), "ééé");
}

TEST(Table, AlignsAndLeavesOutEmptyColumns) {
  Page page({});
  write_table(page, {{{"name"}, {"unused"}, {"time", Align::right}}, {{"a", "", "1 µs"}, {"longer", "", "100 ms"}}});
  EXPECT_EQ(page.text(), "  name      time\n  a         1 µs\n  longer  100 ms\n");
}

TEST(Table, CutsNamesAndWrapsProseToFit) {
  Page names({.width = 24});
  write_table(names, {{{"", Align::name}, {""}}, {{std::string(50, 'x'), "1"}}});
  EXPECT_EQ(names.text(), "  " + std::string(18, 'x') + "…  1\n");
  Page prose({.width = 14});
  write_table(prose, {{{""}, {"", Align::prose}}, {{"a", "one two three"}}});
  EXPECT_EQ(prose.text(), "  a  one two\n     three\n");
}

TEST(Csv, KeepsTextAsTextAndNumbersAsNumbers) {
  EXPECT_EQ(csv_row({"=1+1", " @x", "-cmd", "+1", "-1.5", ""}), "'=1+1,' @x,'-cmd,'+1,-1.5,\n");
  EXPECT_EQ(csv_row({"", "f<a, b>", "say \"x\"", "a;=b"}), ",\"f<a, b>\",\"say \"\"x\"\"\",\"a;=b\"\n");
  EXPECT_EQ(csv_row({"a\n=b"}), "a\uFFFD=b\n");
}

TEST(Figures, NeverRoundAShareToNoneOrAll) {
  EXPECT_EQ(format_percent(0), "0%");
  EXPECT_EQ(format_percent(0.001), "<1%");
  EXPECT_EQ(format_percent(0.999), ">99%");
  EXPECT_EQ(format_percent(1), "100%");
}

TEST(ProgressBar, WritesNothingToAFile) {
  std::FILE* file = std::tmpfile();
  ASSERT_NE(file, nullptr);
  ProgressBar(file).show(0.5, "working");
  EXPECT_EQ(std::ftell(file), 0);
  std::fclose(file);
}

}  // namespace
}  // namespace dispatchprobe::report

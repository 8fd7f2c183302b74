#include <gtest/gtest.h>

#include "base/csv.hpp"
#include "report/document.hpp"
#include "report/figures.hpp"
#include "report/progress.hpp"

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

TEST(Page, BreaksAWordThatIsWiderThanItself) {
  Page page({.width = 6});
  page.paragraph("a kernel_name");
  EXPECT_EQ(page.text(), "a\nkernel\n_name\n");
}

TEST(Page, SpellsInAsciiBeforeItWraps) {
  Page page({.width = 14, .ascii = true});
  page.paragraph("4 µs → 2× · é █▁");
  EXPECT_EQ(page.text(), "4 us -> 2x - ?\n#_\n");
  EXPECT_EQ(page.spelling_of("a→bcdef", 6), "a->...");
}

TEST(Document, LeavesCodeOnOneLine) {
  Document document{{.width = 10}};
  document.add(sentence_with_code(Role::plain, "Run this now:\n  ncu --set full ./app"));
  EXPECT_EQ(document.text(), "Run this\nnow:\n    ncu --set full ./app\n");
}

TEST(Document, TakesNoStructureFromWords) {
  Document document{{.medium = Medium::html}};
  document.add_entry("Warning", {"  looks like code", Tone::strong});
  for (const char* part : {R"("warnings":[])", R"("code":[])", R"("verdict":{"text":"")"})
    EXPECT_NE(document.text().find(part), std::string::npos) << part;
}

TEST(Page, ShortensBetweenCodePoints) {
  EXPECT_EQ(shortened("ééééé", 3), "éé…");
  EXPECT_EQ(shortened("ééé", 3), "ééé");
}

std::string laid_out(const Table& table, std::size_t width) {
  Document document{{.width = width}};
  document.add_table(table);
  return document.text();
}

TEST(Table, AlignsAndLeavesOutEmptyColumns) {
  EXPECT_EQ(
      laid_out({{{"name"}, {"unused"}, {"time", Align::right}}, {{"a", "", "1 µs"}, {"longer", "", "100 ms"}}}, 80),
      "  name      time\n  a         1 µs\n  longer  100 ms\n");
}

TEST(Table, CutsNamesAndWrapsProseToFit) {
  EXPECT_EQ(laid_out({{{"", Align::name}, {""}}, {{std::string(50, 'x'), "1"}}}, 24),
            "  " + std::string(18, 'x') + "…  1\n");
  EXPECT_EQ(laid_out({{{""}, {"", Align::prose}}, {{"a", "one two three"}}}, 14), "  a  one two\n     three\n");
}

TEST(Table, GoesOnBelowWhereItsColumnsDoNotFit) {
  EXPECT_EQ(laid_out({{{"n"}, {"one"}, {"two"}, {"six"}}, {{"a", "1", "2", "6"}}}, 14),
            "  n  one  two\n  a  1    2\n\n  n  six\n  a  6\n");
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

#include <gmock/gmock.h>

#include "cli/workspace.hpp"
#include "support/places.hpp"

namespace dispatchprobe::test {
namespace {

using testing::HasSubstr;

TEST(Demo, SaysOnWhichGpuItWasRecorded) {
  const auto json = json_from({"demo"});
  const std::string gpu = json.at("machine").at("gpus").at(0).at("name");
  EXPECT_THAT(json.at("warnings").dump(), HasSubstr("recorded on an " + gpu));
  EXPECT_THAT(run_product({"demo"}).output, HasSubstr("recorded on an " + gpu));
}

TEST(Demo, IsTheAnalysisOfItsFile) {
  auto demo = json_from({"demo", "blocked-queue"});
  demo.at("warnings").erase(demo.at("warnings").size() - 1);
  EXPECT_EQ(demo, json_from({"analyze", (source_root() / "src/jobs/demos/blocked-queue.dprobe").string()}));
}

TEST(Demo, ShowsAHealthyRunAndABlockedOne) {
  EXPECT_THAT(run_product({"demo"}).output, testing::Not(HasSubstr("problem  ")));
  const auto first = json_from({"demo", "blocked-queue"}).at("findings").at(0);
  EXPECT_EQ(first.at("code"), "copy-queue-blocking");
  EXPECT_EQ(first.at("basis"), "measured");
}

TEST(Demo, FitsOneScreen) {
  constexpr int screen_lines = 45;
  for (const char* name : {"overlap", "blocked-queue"}) {
    const Outcome outcome = run_product({"demo", name});
    EXPECT_EQ(outcome.status, 0);
    EXPECT_LE(std::ranges::count(outcome.output, '\n'), screen_lines) << outcome;
  }
}

TEST(Demo, SuggestsTheNearestName) { EXPECT_TRUE(ends_with(2, "Did you mean 'blocked-queue'", {"demo", "blocked"})); }

TEST(Locale, WithoutUtf8AReportIsAscii) {
  if (on_windows) GTEST_SKIP() << "the console is switched to UTF-8";
  const std::string text = run_product({"demo", "blocked-queue"}, {{"LC_ALL", "C"}}).output;
  EXPECT_NE(text.find("->"), std::string::npos);
  for (const char letter : text) ASSERT_LT(static_cast<unsigned char>(letter), 128) << text;
}

}  // namespace
}  // namespace dispatchprobe::test

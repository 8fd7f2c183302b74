#include <gmock/gmock.h>

#include "cli/workspace.hpp"
#include "support/places.hpp"

// What a browser makes of the pages is tested by scripts/page-check.
namespace dispatchprobe::test {
namespace {

using Html = Workspace;

TEST_F(Html, RefusesAnUnwritablePathBeforeTheWork) {
  // Each would otherwise fail in another way.
  for (std::vector<std::string> words : {std::vector<std::string>{"analyze", path("absent")},
                                         {"diff", path("absent"), path("absent")},
                                         {"fleet", path("absent")},
                                         {"run", "--pattern", "absent"},
                                         {"check", "--device", "99"}}) {
    words.insert(words.end(), {"--html", path("no-folder/page.html")});
    EXPECT_TRUE(ends_with(2, "cannot write", words)) << words.front();
  }
  EXPECT_TRUE(ends_with(2, "empty", {"demo", "--html", ""}));
}

TEST_F(Html, ReplacesNothingButAPage) {
  const std::string trace = write("trace.json", healthy_chain);
  const std::string other = write("other.json", healthy_chain);
  EXPECT_TRUE(ends_with(2, "not a page", {"analyze", "--html", other, trace}));
  EXPECT_EQ(read_file(other), read_file(trace));
  EXPECT_TRUE(ends_with(2, "uses already", {"run", "--pattern", "tree", "-o", path("a"), "--html", path("./a")}));
  EXPECT_TRUE(ends_with(2, "uses already", {"check", "-o", path("a"), "--html", path("a")}));
  for (int time = 0; time < 2; ++time) EXPECT_EQ(run_product({"analyze", trace, "--html", path("page")}).status, 0);
}

TEST_F(Html, NoOutputTakesAnOptionOrAnInputForItsName) {
  EXPECT_TRUE(ends_with(2, "not a file's name", {"demo", "--html", "--details"}));
  for (const char* option : {"--baseline", "--limits", "--save"})
    EXPECT_TRUE(ends_with(2, "uses already", {"check", option, path("a"), "-o", path("a")})) << option;
  EXPECT_TRUE(ends_with(2, "uses already", {"check", "--limits", path("a"), "--save", path("a")}));
}

TEST_F(Html, IsWrittenWholeOrNotAtAll) {
  const std::string page = write("page.html", "old");
  EXPECT_EQ(run_product({"analyze", write("cut.json", "{"), "--html", page}).status, 2);
  EXPECT_EQ(read_file(page), "old");
  EXPECT_EQ(std::distance(std::filesystem::directory_iterator(path()), {}), 2);

  const std::string trace = write("trace.json", starved_chain);
  const Outcome gated = run_product({"analyze", trace, "--fail-on", "problem", "--html", page});
  EXPECT_EQ(gated.status, 1);
  EXPECT_EQ(gated.output, run_product({"analyze", trace}).output);
  EXPECT_THAT(read_file(page),
              testing::AllOf(testing::HasSubstr(R"("type":"timeline")"), testing::EndsWith("</html>\n")));
}

}  // namespace
}  // namespace dispatchprobe::test

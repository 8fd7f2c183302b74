#include <fmt/core.h>
#include <gmock/gmock.h>

#include <random>

#include "base/text.hpp"
#include "cli/command.hpp"
#include "cli/workspace.hpp"
#include "report/document.hpp"
#include "report/sample_report.hpp"
#include "report/text_report.hpp"

namespace dispatchprobe::test {
namespace {

class Markdown : public Workspace {
 protected:
  // GitHub's own parser, letting through any HTML that it finds.
  std::string html_of(const std::string& markdown) const {
    return run_program({"cmark-gfm",
                        {"--unsafe", "-e", "table", "-e", "autolink", "-e", "strikethrough", "-e", "footnotes",
                         write("report.md", markdown)}})
        .output;
  }
};

TEST_F(Markdown, IsOfferedWhereverThereIsAReport) {
  for (const cli::Command& command : cli::visible_commands()) {
    const auto format = std::ranges::find(command.options, "--format", &cli::Option::names);
    if (format == command.options.end() || command.name == "watch") continue;  // its report is analyze's
    EXPECT_THAT(format->value_name, testing::HasSubstr("markdown")) << command.name;
  }
  const std::string before = write("before.json", starved_chain);
  const std::string results = write("node.json", R"({"schema": "dispatchprobe.check/1", "status": "fail", "node": "a",
    "time": "2026-01-01T00:00:00Z", "machine": {"gpus": [{}]}, "probes": [{"name": "numa", "status": "fail"}]})");
  for (std::vector<std::string> words : std::vector<std::vector<std::string>>{{"analyze", before},
                                                                              {"diff", before, before},
                                                                              {"diff", results, results},
                                                                              {"fleet", results},
                                                                              {"demo"},
                                                                              {"list"}}) {
    words.insert(words.end(), {"--format", "markdown"});
    // A fleet of one has nothing to put in a table.
    EXPECT_THAT(run_product(words).output, testing::HasSubstr(words.front() == "fleet" ? "**FAIL" : "\n|--"))
        << words.front();
  }
}

TEST_F(Markdown, HasABoldVerdictListsTablesAndCode) {
  Report report = launch_bound_report();
  report.findings.front().advice += "\n  ncu -k 'regex:a*' ./app";
  report.timeline = {0, 100, {{"stream 7", {{0, 100, SpanKind::kernel}}}}};
  const std::string markdown =
      report::render_text(report, {.width = 40, .colour = true, .medium = report::Medium::markdown});
  for (const char* part :
       {"\n\n**8.00 ms a step; 2.00 ms is within reach. The GPU waits for launches.**\n\n", "```text\nstream 7  ███",
        "**launch-bound**\n\n- 1,000 kernels an iteration came late.\n- ", "\n```text\nncu -k 'regex:a*' ./app\n```\n",
        "| Top kernels | count | each | in all | share | theoretical occupancy |\n|---|--:|--:|--:|--:|--:|\n| step |",
        "\n| step | 10,000 | 2.00 µs | 20.0 ms | 20% | 50% |\n"}) {
    EXPECT_THAT(markdown, testing::HasSubstr(part));
  }
}

TEST_F(Markdown, SetsAsCodeWhatGitHubWouldLink) {
  report::Document page{{.medium = report::Medium::markdown}};
  page.add(report::Role::plain, "Ask @someone about #12, at::smile::x or <1% of it.");
  EXPECT_EQ(page.text(), "Ask `@someone` about `#12`, `at::smile::x` or \\<1% of it.\n");
}

std::string random_markup(std::mt19937& random) {
  static constexpr auto parts = spelt("`", "```", "*", "**", "_", "[a](b)", "![", "]", "<b>", "</script>", "<!--",
                                      "&amp;", "|", "\\", "~~", "#", "-", "---", "+", "=", "1.", "2)", ">", ":", ".",
                                      "!", "(", "\"", "www.a.bc", "http://a.bc", "a@b.cd", "a", "<1%", " ", " ");
  std::string text;
  for (auto count = 1 + random() % 5; count > 0; --count) text += parts.at(random() % parts.size());
  return trimmed(text).empty() ? "a" : std::string(trimmed(text));
}

std::string without_any(std::string text, std::initializer_list<std::string_view> parts) {
  for (const std::string_view part : parts) {
    for (std::size_t at = 0; (at = text.find(part, at)) != std::string::npos;) text.erase(at, part.size());
  }
  return text;
}

std::string as_html_text(std::string_view text) {
  std::string html;
  for (const char letter : text)
    html += letter == '<'   ? "&lt;"
            : letter == '>' ? "&gt;"
            : letter == '&' ? "&amp;"
            : letter == '"' ? "&quot;"
                            : std::string(1, letter);
  return html;
}

TEST_F(Markdown, AnyTextComesOutAsItWentIn) {
  if (!platform::find_on_path("cmark-gfm")) GTEST_SKIP() << "cmark-gfm is not installed";
  std::mt19937 random(1);  // NOLINT(cert-msc51-cpp): the same cases on every run
  for (int round = 0; round < 10; ++round) {
    report::Document page{{.medium = report::Medium::markdown}};
    std::string expected;
    for (int count = 0; count < 100; ++count) {
      const std::string text = random_markup(random);
      page.add(report::Role::plain, text);
      page.add({.role = report::Role::note, .body = {text, report::Tone::strong}, .code = {text}});
      page.add_table({{{"h", report::Align::name}, {"h"}}, {{text, {text, report::Tone::bad}}}});
      expected += fmt::format(
          "<p>{0}</p><ul><li><strong>{0}</strong></li></ul><pre>{0}</pre><table><thead><tr><th>h</th><th>h</th></tr>"
          "</thead><tbody><tr><td>{0}</td><td><strong>{0}</strong></td></tr></tbody></table>\n",
          as_html_text(text));
    }
    const std::string html =
        without_any(html_of(page.text()), {"\n", " ", R"(<codeclass="language-text">)", "<code>", "</code>"});
    std::size_t at = 0;
    for (const std::string_view line : split_list(expected, '\n')) {
      const std::string wanted = without_any(std::string(line), {" "});
      ASSERT_EQ(html.substr(at, wanted.size()), wanted);
      at += wanted.size();
    }
  }
}

}  // namespace
}  // namespace dispatchprobe::test

#include <fmt/core.h>
#include <gmock/gmock.h>

#include <sstream>

#include "analysis/rules/rules.hpp"
#include "catalog/strategies.hpp"
#include "cli/workspace.hpp"
#include "report/guides.hpp"
#include "support/places.hpp"
#include "workload/patterns/patterns.hpp"
#include "workload/strategies/rewrites.hpp"

namespace dispatchprobe::test {
namespace {

using report::Block;
using report::Guide;
using report::GuideKind;
using testing::HasSubstr;
using Explain = Workspace;

std::vector<std::string> names_listed_in(std::span<const Block> blocks) {
  std::vector<std::string> names;
  for (const Block& block : blocks) {
    const std::size_t end = block.text.find("`:");
    if (block.kind == Block::Kind::item && block.text.starts_with('`') && end == block.text.find('`', 1)) {
      names.push_back(block.text.substr(1, end - 1));
    }
  }
  return names;
}

workload::OptionValues options_in(const std::string& command) {
  workload::OptionValues options;
  std::string* value = nullptr;
  std::istringstream words(command);
  for (std::string word; words >> word;) {
    if (word.starts_with("--")) {
      value = &options.insert_or_assign(word.substr(2), "on").first->second;
    } else if (value) {
      *value = word;
    }
  }
  return options;
}

// A snippet is its kernels, if it has any, and then the host's statements.
std::string compilable(const std::string& snippet, const std::string& guide, int number) {
  std::string kernels;
  std::string statements;
  bool in_kernel = false;
  std::istringstream lines(snippet);
  for (std::string line; std::getline(lines, line);) {
    in_kernel = in_kernel || line.starts_with("__global__");
    (in_kernel ? kernels : statements) += line + '\n';
    if (line.ends_with('}') && !line.starts_with(' ')) in_kernel = false;
  }
  return fmt::format("#line 1 \"{}.md\"\nnamespace snippet{} {{\n{}void host_code() {{\n{}}}\n}}\n", guide, number,
                     kernels, statements);
}

TEST_F(Explain, HasAGuideForEveryRuleThatListsItsStrategies) {
  for (const analysis::Rule& rule : analysis::rules()) {
    const Guide* guide = report::find_guide(rule.code);
    ASSERT_NE(guide, nullptr) << rule.code;
    EXPECT_EQ(guide->kind, GuideKind::finding);
    for (const catalog::StrategyId id : rule.strategies) {
      EXPECT_THAT(names_listed_in(section_of(*guide, "Strategies")), testing::Contains(strategy_of(id).name));
    }
  }
  EXPECT_EQ(std::ranges::count(report::guides(), GuideKind::finding, &Guide::kind), std::ssize(analysis::rules()));
}

TEST_F(Explain, SaysOfEveryStrategyHowToMeasureItOrWhyItHasNoTrial) {
  for (const catalog::Strategy& strategy : catalog::all_strategies()) {
    EXPECT_NE(report::find_guide(strategy.name), nullptr) << strategy.name;
  }
  for (const Guide& guide : report::guides()) {
    if (guide.kind != GuideKind::strategy) continue;
    const bool has_trial = std::ranges::count(catalog::run_strategies(), guide.name, &catalog::Strategy::name) > 0;
    EXPECT_EQ(section_of(guide, "Measure it").empty(), !has_trial) << guide.name;
    EXPECT_EQ(section_of(guide, "Why it has no trial").empty(), has_trial) << guide.name;
  }
}

TEST_F(Explain, MeasuresEachStrategyOnAPatternThatItAppliesTo) {
  for (const catalog::Strategy& strategy : catalog::run_strategies()) {
    const Guide* guide = report::find_guide(strategy.name);
    ASSERT_TRUE(guide && !section_of(*guide, "Measure it").empty()) << strategy.name;
    workload::OptionValues options = options_in(section_of(*guide, "Measure it").front().text);
    EXPECT_THAT(options.extract("strategy").mapped(), HasSubstr(guide->name));
    const workload::Pattern& pattern = workload::pattern_named(options.extract("pattern").mapped());
    EXPECT_EQ(workload::apply(strategy.rewrite, workload::build_plan(pattern, options)).why_not, "") << strategy.name;
  }
}

TEST_F(Explain, ListsOnlyNamesThatHaveAGuide) {
  for (const Guide& guide : report::guides()) {
    for (const std::string& name : names_listed_in(guide.blocks)) {
      EXPECT_NE(report::find_guide(name), nullptr) << guide.name << " lists " << name;
    }
  }
}

TEST_F(Explain, CoversTheSameGroundForEveryStrategy) {
  for (const Guide& guide : report::guides()) {
    if (guide.kind != GuideKind::strategy) continue;
    for (const char* heading : {"Helps when", "Hurts when", "Needs", "Pitfalls", "Before", "After"}) {
      EXPECT_FALSE(section_of(guide, heading).empty()) << guide.name << " lacks " << heading;
    }
  }
}

TEST_F(Explain, SnippetsCompile) {
  std::string source = read_file(source_root() / "tests/cli/snippet_prelude.cuh");
  int snippets = 0;
  for (const Guide& guide : report::guides()) {
    for (const Block& block : guide.blocks) {
      if (block.language == "cuda") source += compilable(block.text, guide.name, ++snippets);
    }
  }
  ASSERT_GT(snippets, 0);
  const Outcome nvcc = run_program({DISPATCHPROBE_NVCC,
                                    {"-std=c++17", "-arch=sm_90", "--device-c", "--Werror=all-warnings",
                                     write("snippets.cu", source), "-o", path("snippets.o")}});
  EXPECT_EQ(nvcc.status, 0) << nvcc;
}

TEST_F(Explain, ReferencePageIsCurrent) {
  const Outcome made = run_product({"explain", "--all", "--format", "markdown"});
  EXPECT_TRUE(made.output == read_file(source_root() / "docs/guides.md"))
      << "Run: dispatchprobe explain --all --format markdown > docs/guides.md";
}

TEST_F(Explain, ShowsAFindingWithTheCodeOfItsUsualFix) {
  const std::string text = run_product({"explain", "Launch-Bound"}).output;
  EXPECT_THAT(text, HasSubstr("launch-bound: The GPU finishes"));
  EXPECT_THAT(text, HasSubstr("cudaStreamBeginCapture"));
}

TEST_F(Explain, WithNoNameHelpsToChooseAndListsEveryGuide) {
  const std::string text = run_product({"explain"}).output;
  EXPECT_THAT(text, HasSubstr("The next step depends on data"));
  for (const Guide& guide : report::guides()) {
    EXPECT_TRUE(guide.kind == GuideKind::overview || text.find(guide.name) != std::string::npos) << guide.name;
  }
}

TEST_F(Explain, SuggestsTheNearestName) { EXPECT_TRUE(ends_with(2, "Did you mean 'graph'", {"explain", "grahp"})); }

}  // namespace
}  // namespace dispatchprobe::test

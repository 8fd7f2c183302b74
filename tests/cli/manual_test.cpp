#include <fmt/core.h>
#include <gmock/gmock.h>

#include <functional>

#include "analysis/rules/rules.hpp"
#include "base/text.hpp"
#include "cli/command.hpp"
#include "cli/help/syntax.hpp"
#include "cli/workspace.hpp"
#include "jobs/export.hpp"
#include "report/page.hpp"
#include "support/places.hpp"

namespace dispatchprobe::test {
namespace {

using Manual = Workspace;

TEST_F(Manual, ManPageIsWellFormedAndShowsEveryOption) {
  if (!platform::find_on_path("mandoc")) GTEST_SKIP() << "mandoc is not installed";
  const std::string page = write("dispatchprobe.1", run_product({"manual"}).output);
  const std::string remarks = run_program({"mandoc", {"-Tlint", "-Wwarning", page}}).output;
  EXPECT_THAT(split_list(trimmed(remarks), '\n'), testing::ElementsAre(testing::HasSubstr("missing date")));

  std::string shown;
  for (const char letter : run_program({"mandoc", {"-Tutf8", "-Owidth=900", page}}).output)
    letter == '\b' ? shown.pop_back() : shown.push_back(letter);  // bold is struck twice
  std::size_t at = shown.find("\nCOMMANDS");
  for (const cli::Command& command : cli::visible_commands()) {
    at = shown.find(command.summary, at);
    for (const cli::Option& option : command.options) {
      if (option.names.starts_with('-')) at = shown.find(split_list(option.names).back(), at);
      at = shown.find(option.help, at);
      ASSERT_NE(at, std::string::npos) << command.name << ' ' << option.names;
    }
  }
  EXPECT_THAT(shown, testing::Not(testing::HasSubstr("dispatchprobe worker")));
}

TEST_F(Manual, HelpIsAWordAsWellAsAFlag) {
  EXPECT_EQ(run_product({"help"}).output, run_product({"--help"}).output);
  EXPECT_THAT(run_product({"help", "run"}).output, testing::HasSubstr("--pattern"));
  EXPECT_TRUE(ends_with(2, "Did you mean 'run'", {"help", "rum"}));
}

TEST_F(Manual, HelpKeepsToThePageAndHasEveryOption) {
  for (const cli::Command& command : cli::visible_commands()) {
    const std::string help = run_product({command.name, "--help"}).output;
    for (const std::string_view line : split_list(help, '\n')) EXPECT_LE(line.size(), report::Style{}.width) << line;
    for (const cli::Option& option : command.options) EXPECT_THAT(help, testing::HasSubstr(cli::option_label(option)));
  }
}

TEST_F(Manual, PageOfCommandsIsCurrent) {
  EXPECT_TRUE(run_product({"manual", "--format", "markdown"}).output == read_file(source_root() / "docs/commands.md"))
      << "Run: dispatchprobe manual --format markdown > docs/commands.md";
}

// The words in backticks in the first column of the first table below a heading.
std::vector<std::string> first_column(const std::string& page, const std::string& heading) {
  const std::string text = read_file(source_root() / "docs" / page);
  const std::size_t start = text.find("\n|---", text.find("# " + heading + "\n"));
  if (start == std::string::npos) return {};
  const std::string table = text.substr(start + 1, text.find("\n\n", start) - start - 1);
  std::vector<std::string> names;
  for (const std::string_view row : split_list(trimmed(table), '\n')) {
    const auto parts = split_list(split_list(row, '|').at(1), '`');
    for (std::size_t at = 1; at < parts.size(); at += 2) names.emplace_back(parts[at].substr(0, parts[at].find(' ')));
  }
  return names;
}

template <typename Rows, typename Name>
auto are_those_of(const Rows& rows, Name name) {
  std::vector<std::string> names;
  names.reserve(rows.size());
  for (const auto& row : rows) names.emplace_back(std::invoke(name, row));
  return testing::UnorderedElementsAreArray(names);
}

TEST_F(Manual, ReferenceListsWhatTheTablesHold) {
  EXPECT_THAT(first_column("reference.md", "Commands"), are_those_of(cli::visible_commands(), &cli::Command::name));
  EXPECT_THAT(first_column("reference.md", "Causes in the ledger"), are_those_of(enum_names(Cause{}), std::identity()));
  EXPECT_THAT(first_column("exporting.md", "Exporting"), are_those_of(jobs::exporters(), &jobs::Exporter::name));
  EXPECT_THAT(first_column("reference.md", "Findings"), are_those_of(analysis::rules(), &analysis::Rule::code));
  const std::string reference = read_file(source_root() / "docs/reference.md");
  for (const analysis::Rule& rule : analysis::rules()) {
    const std::string row =
        fmt::format("| [`{0}`](guides.md#{0}) | {1} | {2} |", rule.code, name_of(rule.area), rule.shows);
    EXPECT_TRUE(reference.find(row) != std::string::npos) << "docs/reference.md lacks: " << row;
  }
}

nlohmann::json schema_named(const std::string& name) {
  return nlohmann::json::parse(read_file(source_root() / "schemas" / (name + ".schema.json")));
}

auto are_the_fields_of(const nlohmann::json& schema) {
  std::vector<std::string> fields;
  for (const auto& [name, description] : schema.at("properties").items()) fields.push_back(name);
  return testing::UnorderedElementsAreArray(fields);
}

TEST_F(Manual, ReferenceListsEverySchemaAndTheMainOnesFields) {
  std::vector<std::string> names;
  for (const auto& entry : std::filesystem::directory_iterator(source_root() / "schemas")) {
    const auto schema = nlohmann::json::parse(read_file(entry.path()));
    if (schema.contains("properties")) names.push_back(schema.at("properties").at("schema").at("const"));
  }
  EXPECT_THAT(first_column("reference.md", "JSON"), testing::UnorderedElementsAreArray(names));
  const nlohmann::json report = schema_named("report");
  EXPECT_THAT(first_column("reference.md", "A report"), are_the_fields_of(report));
  EXPECT_THAT(first_column("reference.md", "A finding"), are_the_fields_of(report.at("$defs").at("finding")));
  EXPECT_THAT(first_column("reference.md", "A comparison"), are_the_fields_of(schema_named("diff")));
}

TEST_F(Manual, ListsEveryColumnOfCsv) {
  for (const std::string_view name : enum_names(formats::CsvRows{})) {
    const std::string rows(name);
    const std::string csv =
        run_product({"export", write("a.json", starved_chain), "--to", "csv", "--rows", rows}).output;
    const std::string header = csv.substr(0, csv.find('\n'));
    EXPECT_THAT(first_column("exporting.md", "`--rows " + rows + "`"), testing::ElementsAreArray(split_list(header)));
  }
}

}  // namespace
}  // namespace dispatchprobe::test

#include "jobs/list.hpp"

#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "analysis/rules/rules.hpp"
#include "base/text.hpp"
#include "catalog/strategies.hpp"
#include "report/document.hpp"
#include "report/guides.hpp"
#include "report/json_parts.hpp"
#include "workload/patterns/patterns.hpp"

namespace dispatchprobe::jobs {
namespace {

std::string options_taken(const workload::Pattern& pattern) {
  std::vector<std::string> options;
  for (const workload::PatternOption& option : workload::all_pattern_options()) {
    const auto value = pattern.defaults.find(option.name);
    if (value != pattern.defaults.end())
      options.push_back(fmt::format("--{}{}{}", option.name, value->second.empty() ? "" : "=", value->second));
  }
  return joined(options, " ");
}

std::string catalogue_text(const report::Style& style) {
  report::Document page{style};
  const auto section = [&](const char* heading, const auto& items, const auto& add_rows) {
    report::Table table{{{}, {"", report::Align::prose}}};
    for (const auto& item : items) add_rows(table.rows, item);
    page.add(report::Role::heading, heading);
    page.add_table(table);
  };
  section("Patterns, for 'run --pattern'", workload::all_patterns(), [&](auto& rows, const workload::Pattern& pattern) {
    rows.push_back({pattern.name, pattern.summary});
    if (style.details) rows.push_back({"", {options_taken(pattern), report::Tone::faint}});
  });
  section("Strategies, for 'run --strategy'", catalog::run_strategies(),
          [](auto& rows, const catalog::Strategy& strategy) { rows.push_back({strategy.name, strategy.summary}); });
  section("Findings", analysis::rules(),
          [](auto& rows, const analysis::Rule& rule) { rows.push_back({rule.code, rule.shows}); });
  page.next_step = style.details ? "dispatchprobe explain NAME"
                                 : "dispatchprobe explain NAME; 'list --details' gives each pattern's options.";
  return page.text();
}

std::string catalogue_json() {
  report::Json document = report::json_document("dispatchprobe.list/1");
  for (const workload::Pattern& pattern : workload::all_patterns()) {
    report::Json options = report::Json::object();
    for (const auto& [name, value] : pattern.defaults) options[name] = report::text_or_null(value);
    document["patterns"].push_back({{"name", pattern.name}, {"summary", pattern.summary}, {"options", options}});
  }
  for (const catalog::Strategy& strategy : catalog::run_strategies()) {
    document["strategies"].push_back({{"name", strategy.name}, {"summary", strategy.summary}});
  }
  for (const auto& rule : analysis::rules()) {
    document["findings"].push_back({{"code", rule.code}, {"area", name_of(rule.area)}, {"summary", rule.shows}});
  }
  return report::json_text(document);
}

template <typename Rows, typename Member>
std::vector<std::string> names_in(const Rows& rows, Member name) {
  std::vector<std::string> names;
  names.reserve(rows.size());
  for (const auto& row : rows) names.emplace_back(row.*name);
  return names;
}

}  // namespace

void print_catalogue(const Output& output) {
  print(output.format == Format::json ? catalogue_json() : catalogue_text(stdout_style(output)));
}

std::vector<std::string> pattern_names() { return names_in(workload::all_patterns(), &workload::Pattern::name); }
std::vector<std::string> strategy_names() { return names_in(catalog::run_strategies(), &catalog::Strategy::name); }
std::vector<std::string> finding_codes() { return names_in(analysis::rules(), &analysis::Rule::code); }
std::vector<std::string> guide_names() { return names_in(report::guides(), &report::Guide::name); }

}  // namespace dispatchprobe::jobs

#include "jobs/gates.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "analysis/rules/rules.hpp"
#include "base/error.hpp"
#include "base/text.hpp"
#include "model/described.hpp"

namespace dispatchprobe::jobs {
namespace {

bool trips_gate(const Finding& finding, std::string_view condition) {
  if (condition == name_of(Level::hint)) return finding.area != Area::kernels;
  return condition == finding.code || condition == name_of(finding.level);
}

void enforce_limit(std::string_view gate, double percent, const Comparison& comparison,
                   const std::optional<Sides<Nanos>>& times, std::string_view whose = "") {
  const auto fail = [&](const std::string& why) {
    return Failure(ExitCode::gate_failed, fmt::format("{} {}: {}", gate, percent, why));
  };
  if (!comparison.mismatch.empty()) throw fail("the steps cannot be matched. " + comparison.mismatch);
  if (!times)
    throw fail("both sides need the latencies of a program's steps. Name a step with --range, or use --fail-slower.");
  const double slower = 100 * share_of(times->after - times->before, times->before);
  if (slower <= percent) return;
  throw fail(fmt::format("{}{} became {}, which is {:.1f}% slower.", whose, format_duration(times->before),
                         format_duration(times->after), slower));
}

}  // namespace

FailOn parse_fail_on(std::string_view list) {
  std::vector<std::string_view> known{name_of(Level::problem), name_of(Level::hint)};
  for (const analysis::Rule& rule : analysis::rules()) known.push_back(rule.code);
  FailOn conditions;
  for (const std::string_view condition : split_list(list)) {
    if (std::ranges::find(known, condition) == known.end()) {
      throw BadInput(
          fmt::format("'{}' is no level and no finding's code. {}", condition, suggestion(condition, known)));
    }
    conditions.emplace_back(condition);
  }
  return conditions;
}

double parse_percent(std::string_view text) {
  std::string_view digits = trimmed(text);
  if (digits.ends_with('%')) digits.remove_suffix(1);
  const double percent = number_in<double>(digits).value_or(-1);
  if (std::isfinite(percent) && percent >= 0) return percent;
  throw BadInput(fmt::format("'{}' is not a percentage. Write a number that is 0 or more, as in 5 or 2.5.", text));
}

void enforce_fail_slower(double percent, const Comparison& comparison) {
  enforce_limit("--fail-slower", percent, comparison, comparison.compared_ns());
  if (comparison.loops_ns) enforce_limit("--fail-slower", percent, comparison, comparison.loops_ns, "all loops' ");
}

void enforce_fail_p99(double percent, const Comparison& comparison) {
  enforce_limit("--fail-p99", percent, comparison, comparison.p99_ns());
}

void enforce_fail_on(const FailOn& fail_on, const Report& report) {
  if (fail_on.empty()) return;
  if (report.windows.empty()) {
    throw Failure(ExitCode::gate_failed, "--fail-on: no GPU work was recorded, so there is nothing to pass.");
  }
  std::set<std::string> codes;
  const auto look_through = [&](const std::vector<Finding>& findings) {
    for (const Finding& finding : findings) {
      const auto trips = [&](const std::string& condition) { return trips_gate(finding, condition); };
      if (std::ranges::any_of(fail_on, trips)) codes.insert(finding.code);
    }
  };
  look_through(report.findings);
  for (const Rank& rank : report.ranks) look_through(rank.findings);
  look_through(problems_of_other_phases(report));
  if (codes.empty()) return;
  throw Failure(ExitCode::gate_failed, fmt::format("--fail-on {}: found {}.", joined(fail_on, ","),
                                                   joined({codes.begin(), codes.end()}, ", ")));
}

}  // namespace dispatchprobe::jobs

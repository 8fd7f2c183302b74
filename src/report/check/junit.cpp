#include <fmt/core.h>

#include <algorithm>

#include "base/text.hpp"
#include "base/utc.hpp"
#include "report/check/check_report.hpp"

namespace dispatchprobe::report {
namespace {

std::string xml_escaped(std::string text) {
  std::ranges::replace(text, '\n', ' ');
  std::string escaped;
  for (const char letter : printable(text)) {
    const bool special = std::string_view("&<>\"").find(letter) != std::string_view::npos;
    escaped += special ? fmt::format("&#{};", static_cast<int>(letter)) : std::string(1, letter);
  }
  return escaped;
}

struct JunitCase {
  std::string group;
  std::string name;
  std::string_view outcome;  // the element's name, or empty for a pass
  std::string message;
};

// JUnit has no warnings: one passes, and says so in its output.
std::string_view junit_outcome(CheckStatus status, bool warnings_fail) {
  if (status == CheckStatus::fail || (status == CheckStatus::warn && warnings_fail)) return "failure";
  return status == CheckStatus::skipped ? "skipped" : "";
}

}  // namespace

std::string render_junit(const CheckResult& result, bool warnings_fail) {
  std::vector<JunitCase> cases{{result.node, "check",
                                result.error.empty() ? junit_outcome(result.status, warnings_fail) : "error",
                                joined({check_headline(result), result.error, joined(result.notes, " ")}, " ")}};
  for (const ProbeResult& probe : result.probes) {
    cases.push_back(
        {result.node + (probe.gpu ? fmt::format(".gpu{}", *probe.gpu) : ".host"), probe.name,
         junit_outcome(probe.status, warnings_fail),
         joined({std::string(name_of(probe.status)), shown_value(probe), joined({probe.summary, probe.remedy}, " ")},
                ": ")});
  }
  const auto count = [&](std::string_view outcome) { return std::ranges::count(cases, outcome, &JunitCase::outcome); };
  std::string xml = fmt::format(R"(<?xml version="1.0" encoding="UTF-8"?>
<testsuites>
  <testsuite name="dispatchprobe check" hostname="{}" timestamp="{}" time="{:.3f}" tests="{}" failures="{}" errors="{}" skipped="{}">
)",
                                xml_escaped(result.node), format_utc(result.time), share_of(result.duration_ns, second),
                                cases.size(), count("failure"), count("error"), count("skipped"));
  for (const JunitCase& one : cases) {
    const std::string message = xml_escaped(one.message);
    xml += fmt::format("    <testcase classname=\"{}\" name=\"{}\">\n", xml_escaped(one.group), xml_escaped(one.name));
    if (!one.outcome.empty()) xml += fmt::format("      <{} message=\"{}\"/>\n", one.outcome, message);
    xml += fmt::format("      <system-out>{}</system-out>\n    </testcase>\n", message);
  }
  return xml + "  </testsuite>\n</testsuites>\n";
}

}  // namespace dispatchprobe::report

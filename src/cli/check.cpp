#include "jobs/check.hpp"

#include <algorithm>

#include "cli/common_options.hpp"

namespace dispatchprobe::cli {
namespace {

std::optional<int> device_or_all(const std::string& text) {
  if (text == "all") return std::nullopt;
  return static_cast<int>(std::min<std::uint64_t>(parse_count(text), std::numeric_limits<int>::max()));
}

std::vector<Option> check_options(jobs::CheckRequest& request) {
  using jobs::Format;
  return {
      {"--device", "N|all", "Which GPU, as 'devices' numbers them; by default, all",
       [&](const std::string& text) { request.options.device = device_or_all(text); }},
      choice_option<jobs::IfBusy>("--if-busy", "What to do with a GPU that has other users; by default, run and warn",
                                  request.options.if_busy),
      flag_option("--strict", "Fail on a warning, and on a GPU that was skipped", request.options.strict),
      file_option("--save", "Keep the result as a baseline, unless it fails or a GPU is busy", request.save),
      file_option("--baseline", "Fail where this machine does worse than that result", request.baseline),
      file_option("--limits", "Limits of your own, in TOML", request.limits),
      format_option(request.output, {Format::text, Format::json, Format::markdown, Format::junit, Format::prometheus}),
      file_option("-o,--output", "Write the result to this file in the chosen format, and print the text report",
                  request.output_file),
      details_option(request.output),
      html_option(request.output),
      {"--node", "NAME", "What to call this machine; by default, its host name",
       [&](const std::string& name) { request.node = name; }},
      {"--timeout", "TIME", "Give up after this long, whatever the driver does; by default, 30s",
       [&](const std::string& text) { request.timeout = parse_duration(text); }},
      flag_option("--same-direction",
                  "Upload in place of downloading in the 'pipeline' test, to see a blocked copy queue on purpose",
                  request.same_direction)};
}

}  // namespace

Command check_command() {
  const auto request = std::make_shared<jobs::CheckRequest>();
  return {.name = "check",
          .summary = "Test quickly that this machine launches and overlaps GPU work as it should",
          .examples = R"(  dispatchprobe check
  dispatchprobe check --save healthy.json                  once, on a good machine
  dispatchprobe check --baseline healthy.json --strict     before each deployment
  dispatchprobe check --if-busy skip --format prometheus -o dispatchprobe.prom)",
          .options = check_options(*request),
          .run = running(jobs::check, request)};
}

}  // namespace dispatchprobe::cli

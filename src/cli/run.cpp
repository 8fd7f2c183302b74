#include <fmt/core.h>

#include "cli/common_options.hpp"
#include "jobs/list.hpp"
#include "jobs/run.hpp"
#include "measure/trial_figures.hpp"
#include "workload/patterns/patterns.hpp"

namespace dispatchprobe::cli {
namespace {

int count_between(const std::string& text, std::uint64_t least, std::uint64_t most) {
  const std::uint64_t count = parse_count(text);
  if (count < least || count > most)
    throw BadInput(fmt::format("{} is out of range. Choose from {} to {}.", text, least, most));
  return static_cast<int>(count);
}

std::vector<Option> run_options(jobs::RunRequest& request) {
  std::vector<std::string> strategies = jobs::strategy_names();
  strategies.emplace_back("none");
  std::vector<Option> options{
      {.names = "--pattern",
       .value_name = "NAME",
       .help = "A built-in workload; 'list --details' gives each one's options",
       .take = [&](const std::string& name) { request.pattern = name; },
       .choices = jobs::pattern_names()},
      {"--workload", "FILE", "A workload of your own, in TOML",
       [&](const std::string& path) { request.workload_file = path; }},
      {.names = "--strategy",
       .value_name = "A,B|none",
       .help = "Try only these; by default, all that apply",
       .take = [&](const std::string& list) { request.trials.strategies = measure::parse_strategy_list(list); },
       .choices = strategies},
      {"-o,--output", "FILE", "Keep the recording, for 'analyze' and 'diff'",
       [&](const std::string& path) { request.recording = path; }},
      {"--device", "N", "Which GPU, as 'devices' numbers them",
       [&](const std::string& text) { request.trials.device = count_between(text, 0, 1023); }},
      {"--samples", "N", "How many times to time each strategy; by default 7 to 41, fewer for long workloads",
       [&](const std::string& text) { request.trials.samples = count_between(text, measure::fewest_samples, 1000); }},
      {"--timeout", "TIME", "Give up when the GPU gives no answer for this long; by default, a minute or more",
       [&](const std::string& text) {
         request.trials.timeout = parse_duration(text);
         if (request.trials.timeout == 0) throw BadInput("give a time above 0, as in 30s.");
       }},
      format_option(request.output,
                    {jobs::Format::text, jobs::Format::json, jobs::Format::markdown, jobs::Format::csv}),
      details_option(request.output),
      html_option(request.output),
      fail_on_option(request.fail_on)};
  add_counter_options(options, request.trials.counter_interval);
  constexpr auto value_names = spelt("N", "SIZE", "TIME", "KIND", "");
  for (const workload::PatternOption& option : workload::all_pattern_options()) {
    const std::string name(option.name);
    const std::string value_name(value_names.at(static_cast<std::size_t>(option.kind)));
    const std::string choices = joined({option.choices.begin(), option.choices.end()}, ", ");
    options.push_back({"--" + name, value_name, joined({capitalized(std::string(option.help)), choices}, ": "),
                       [&request, name, is_flag = value_name.empty()](const std::string& value) {
                         request.options[name] = is_flag ? "on" : value;
                       }});
  }
  return options;
}

}  // namespace

Command run_command() {
  const auto request = std::make_shared<jobs::RunRequest>();
  return {.name = "run",
          .summary = "Run a workload on this GPU, say why it waited, and measure every fix",
          .examples = R"(  dispatchprobe run --pattern h2d-k-d2h --streams 6            do six streams overlap here?
  dispatchprobe run --pattern h2d-k-h2d --copy-connections 1   a blocked copy queue, and its fix
  dispatchprobe run --pattern kernel-chain --strategy graph,pdl -o chain.dprobe
  dispatchprobe run --pattern kernel-chain --kernel-time 1us,10us,100us   a list makes a sweep
  dispatchprobe run --workload examples/training-step.toml --format json)",
          .options = run_options(*request),
          .run = running(jobs::run, request)};
}

}  // namespace dispatchprobe::cli

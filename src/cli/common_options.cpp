#include "cli/common_options.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "jobs/list.hpp"

#include "measure/counters/counter_sampler.hpp"

namespace dispatchprobe::cli {
namespace {

void refuse_contradictory_window(const analysis::Options& window) {
  const bool by_time = window.from || window.to;
  if (std::ranges::count(std::array{by_time, window.whole, !window.range.empty(), window.phase.has_value()}, true) >
      1) {
    throw BadInput("choose the part to analyze in one way: --range, or --phase, or --from and --to, or --whole.");
  }
  if (window.to && *window.to <= window.from.value_or(0)) {
    throw BadInput("--to must be later than --from. Both count from the start of the recording.");
  }
}

}  // namespace

Option format_option(jobs::Output& output, const std::vector<jobs::Format>& offered) {
  std::vector<std::string_view> names;
  std::string choices;
  for (const jobs::Format format : offered) {
    names.push_back(name_of(format));
    choices += fmt::format("{}{}", choices.empty() ? "" : "|", name_of(format));
  }
  return {"--format", choices, "How to write the result (default: text)", [&output, names](const std::string& name) {
            if (std::ranges::find(names, name) == names.end()) {
              throw BadInput(fmt::format("there is no format '{}' here. {}", name, suggestion(name, names)));
            }
            output.format = *enum_named<jobs::Format>(name);
          }};
}

Option flag_option(std::string names, std::string help, bool& given) {
  return {std::move(names), "", std::move(help), [&given](const std::string&) { given = true; }};
}

Option path_argument(std::string name, std::string help, std::filesystem::path& path) {
  return {std::move(name), "PATH", std::move(help), [&path](const std::string& given) { path = given; }, true};
}

Option path_argument(std::string name, std::string help, std::vector<std::filesystem::path>& paths) {
  const auto take = [&paths](const std::string& given) { paths.emplace_back(given); };
  return {std::move(name), "PATH", std::move(help), take, true, true};
}

Option range_option(std::string help, analysis::Options& window) {
  return {"--range", "NAME", std::move(help), [&window](const std::string& name) {
            if (name.empty()) throw BadInput("the name is empty. 'analyze --details' lists the top ranges.");
            window.range = name;
          }};
}

Option details_option(jobs::Output& output) {
  return flag_option("--details", "Show every figure, not only the main ones", output.details);
}

Option file_option(std::string names, std::string help, std::filesystem::path& path) {
  return {std::move(names), "FILE", std::move(help), [&path](const std::string& given) {
            if (given.empty()) throw BadInput("the file's name is empty. Give one, or leave the option out.");
            // A forgotten name would otherwise make a file of the next option.
            if (given.starts_with('-'))
              throw BadInput(fmt::format("'{0}' is not a file's name. Give one, or write ./{0}.", given));
            path = given;
          }};
}

Option html_option(jobs::Output& output) {
  return file_option("--html", "Also write the report as one page for a browser, which works offline", output.html);
}

Option fail_on_option(jobs::FailOn& fail_on) {
  std::vector<std::string> choices = jobs::finding_codes();
  choices.insert(choices.begin(), {"problem", "hint"});
  return {.names = "--fail-on",
          .value_name = "LIST",
          .help = "Exit with 1 on such a finding: problem, hint, or codes such as sync-stall,pageable-copy",
          .take = [&fail_on](const std::string& list) { fail_on = jobs::parse_fail_on(list); },
          .choices = choices};
}

Nanos parse_seconds(const std::string& text) {
  const bool is_bare = !text.empty() && text.find_first_not_of("0123456789.") == std::string::npos;
  return parse_duration(is_bare ? text + "s" : text);
}

std::int64_t parse_pid(const std::string& text) {
  const auto pid = number_in<std::int32_t>(trimmed(text));
  if (!pid || *pid <= 0) throw BadInput("'" + text + "' is not a pid. Write a whole number, as in 412.");
  return *pid;
}

Option duration_option(std::string help, record::CaptureOptions& capture) {
  return {"--duration", "TIME", std::move(help), [&](const std::string& value) {
            capture.duration = parse_seconds(value);
            if (capture.duration <= 0) throw BadInput("a capture of no length would hold nothing. Give a longer time.");
          }};
}

void add_recording_options(std::vector<Option>& options, record::CaptureOptions& capture) {
  options.push_back(flag_option("--stacks", "Record where native code makes calls, and sample the submitting threads",
                                capture.stacks));
  options.push_back({"--no-python-lines", "", "Leave Python's files, lines and source text out of the recording",
                     [&](const std::string&) { capture.python_lines = false; }});
  options.push_back(flag_option(
      "--every-step",
      "Keep GPU records on all the time. Otherwise a Python loop runs 250 ms without, to show what they cost",
      capture.every_step));
}

void add_counter_options(std::vector<Option>& options, std::optional<Nanos>& interval) {
  options.push_back({"--counters", "",
                     "Sample the GPU's hardware counters, to measure occupancy and what limits kernels",
                     [&](const std::string&) { interval = interval.value_or(measure::usual_counter_interval); }});
  options.push_back(
      {"--counter-interval", "TIME",
       "Sample them this often; by default, every " + format_duration(measure::usual_counter_interval),
       [&](const std::string& value) {
         interval = parse_duration(value);
         if (interval >= measure::shortest_counter_interval && interval <= measure::longest_counter_interval) return;
         throw BadInput(value + " is out of range. Choose from " + format_duration(measure::shortest_counter_interval) +
                        " to " + format_duration(measure::longest_counter_interval) + ".");
       }});
}

void add_window_options(Command& command, analysis::Options& window) {
  command.options.insert(
      command.options.end(),
      {range_option("Count each NVTX range or annotation of this name as one step", window),
       {"--phase", "TIME", "Describe the phase that is under way this long after the recording starts, as in 1.5s",
        [&window](const std::string& time) { window.phase = parse_duration(time); }},
       {"--from", "TIME", "Analyze from this long after the recording starts, as in 1.5s",
        [&window](const std::string& time) { window.from = parse_duration(time); }},
       {"--to", "TIME", "Analyze up to this long after the recording starts",
        [&window](const std::string& time) { window.to = parse_duration(time); }},
       flag_option("--whole", "Analyze the whole recording, start-up included", window.whole),
       {"--communication", "NAME,...", "Count kernels with any of these in their name as communication, as NCCL's are",
        [&window](const std::string& list) {
          for (const std::string_view part : split_list(list)) {
            if (part.empty())
              throw BadInput(
                  "An empty name would match every kernel. Give part of a kernel's name, as in my_exchange.");
            window.communication.emplace_back(part);
          }
        }}});
  command.run = [&window, run = std::move(command.run)] {
    refuse_contradictory_window(window);
    return run();
  };
}

}  // namespace dispatchprobe::cli

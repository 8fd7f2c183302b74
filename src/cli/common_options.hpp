#pragma once

#include <memory>
#include <vector>

#include "base/error.hpp"
#include "base/text.hpp"
#include "cli/command.hpp"
#include "jobs/analyze.hpp"
#include "jobs/gates.hpp"
#include "jobs/output.hpp"
#include "record/injection_settings.hpp"

// Options that several commands take. Each writes to its argument, which must outlive the Command.
namespace dispatchprobe::cli {

// Sets an enumeration, or an optional one, to the member that the value names.
template <typename Enum, typename Target>
Option choice_option(std::string names, std::string help, Target& target) {
  const auto known = enum_names(Enum{});
  return {std::move(names), joined({known.begin(), known.end()}, "|"), std::move(help),
          [&target, known](const std::string& name) {
            const auto choice = enum_named<Enum>(name);
            if (!choice) throw BadInput("there is no choice '" + name + "'. " + suggestion(name, known));
            const Enum member = *choice;
            target = member;
          }};
}

Option flag_option(std::string names, std::string help, bool& given);
Option path_argument(std::string name, std::string help, std::filesystem::path& path);
Option path_argument(std::string name, std::string help, std::vector<std::filesystem::path>& paths);  // one or more
Option range_option(std::string help, analysis::Options& window);
Option format_option(jobs::Output& output, const std::vector<jobs::Format>& offered = {
                                               jobs::Format::text, jobs::Format::json, jobs::Format::markdown});
Option details_option(jobs::Output& output);
Option html_option(jobs::Output& output);
// Refuses an empty path, which is what a script's unset variable gives, so that a gate is never silently dropped.
Option file_option(std::string names, std::string help, std::filesystem::path& path);
Option fail_on_option(jobs::FailOn& fail_on);

Nanos parse_seconds(const std::string& text);  // or a time with a unit
std::int64_t parse_pid(const std::string& text);

// For `trace` and `capture`.
Option duration_option(std::string help, record::CaptureOptions& capture);
void add_recording_options(std::vector<Option>& options, record::CaptureOptions& capture);

// Adds --counters and --counter-interval, either of which sets the interval.
void add_counter_options(std::vector<Option>& options, std::optional<Nanos>& interval);

// A Command::run for a job that reports failure by throwing.
template <typename Job, typename Request>
std::function<int()> running(Job job, const std::shared_ptr<Request>& request) {
  return [job, request] {
    job(*request);
    return 0;
  };
}

// Adds --range, --from, --to and --whole to a finished command, which then refuses those that contradict each other.
void add_window_options(Command& command, analysis::Options& window);

}  // namespace dispatchprobe::cli

#pragma once

#include <vector>

#include "cli/command.hpp"
#include "jobs/analyze.hpp"
#include "jobs/gates.hpp"
#include "jobs/output.hpp"

// Options that several commands take. Each writes to its argument, which must outlive the Command.
namespace dispatchprobe::cli {

Option format_option(jobs::Output& output, const std::vector<jobs::Format>& offered = {
                                               jobs::Format::text, jobs::Format::json, jobs::Format::markdown});
Option details_option(jobs::Output& output);
Option html_option(jobs::Output& output);
// Refuses an empty path, which is what a script's unset variable gives, so that a gate is never silently dropped.
Option file_option(std::string names, std::string help, std::filesystem::path& path);
Option fail_on_option(jobs::FailOn& fail_on);

// Adds --range, --from, --to and --whole to a finished command, which then refuses those that contradict each other.
void add_window_options(Command& command, analysis::Options& window);

}  // namespace dispatchprobe::cli

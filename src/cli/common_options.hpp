#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "cli/command.hpp"
#include "jobs/output.hpp"
#include "model/enum_names.hpp"

// Options that several commands take. Each writes to its argument, which must outlive the Command.
namespace dispatchprobe::cli {

Option format_option(jobs::Output& output,
                     const std::vector<jobs::Format>& offered = {jobs::Format::text, jobs::Format::json});
Option details_option(jobs::Output& output);

}  // namespace dispatchprobe::cli

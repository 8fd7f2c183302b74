#pragma once

#include <optional>
#include <string>
#include <vector>

#include "record/injection_settings.hpp"
#include "store/writer.hpp"
#include "tracing/roster.hpp"

// What a recording says about its program, beside the records.
namespace dispatchprobe::tracing {

// The start of the command line, without the variables that it sets.
std::string title_of_command(const std::vector<std::string>& command);

// The whole command line, for a shell. Empty where the title leaves any argument out, so that it gives no more away.
std::string pasteable_command(const std::vector<std::string>& command);

// Those two, and the machine.
store::ClosingFacts facts_of(const std::vector<std::string>& command, const std::vector<TracedProcess>& processes);

// Warnings on what was not captured, and why. `status` is absent while the program runs on.
std::vector<std::string> explain_outcome(const Roster& roster, const record::InjectionSettings& settings,
                                         std::optional<int> status);

}  // namespace dispatchprobe::tracing

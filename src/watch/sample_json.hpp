#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "report/json_parts.hpp"
#include "watch/figures.hpp"

namespace dispatchprobe::watch {

inline constexpr std::string_view sample_schema = "dispatchprobe.watch/1";

std::string json_line(const Sample& sample);

// Nothing if it is no sample, or if a field holds what it cannot. A figure that is left out was not measured.
// Not report::Json, which copies its members recursively as it grows, so that deep nesting would overflow the stack.
std::optional<Sample> sample_from_json(const nlohmann::json& json);

report::Json figure_json(Figure value, Quantity quantity);  // with no more digits than mean something

}  // namespace dispatchprobe::watch

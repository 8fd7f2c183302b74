#include "cli/common_options.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "model/error.hpp"
#include "model/text.hpp"

namespace dispatchprobe::cli {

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

Option details_option(jobs::Output& output) {
  return {"--details", "", "Show every figure: the full ledger, evidence, top kernels, copies and ranges",
          [&output](const std::string&) { output.details = true; }};
}

}  // namespace dispatchprobe::cli

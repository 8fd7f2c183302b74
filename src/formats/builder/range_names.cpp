#include "formats/builder/range_names.hpp"

#include <algorithm>
#include <vector>

#include "base/enum_names.hpp"
#include "base/text.hpp"

namespace dispatchprobe {
namespace {

// XLA's TraceMe writes "name#key=value,key=value#".
std::string with_values_for_metadata(std::string_view name, std::size_t open) {
  std::vector<std::string> values;
  for (const std::string_view pair : split_list(name.substr(open + 1, name.size() - open - 2))) {
    const std::size_t equals = pair.find('=');
    if (equals == std::string_view::npos) {
      if (!values.empty()) values.back().append(",").append(pair);
    } else if (const std::string_view key = pair.substr(0, equals); key != "id" && !key.ends_with("_id")) {
      values.emplace_back(pair.substr(equals + 1));
    }
  }
  return joined({std::string(name.substr(0, open)), joined(values, ", ")}, " ");
}

}  // namespace

std::string plain_range_name(std::string_view name) {
  for (const std::string_view field : spelt(", seq = ", ", stashed seq = ", ", op_id = ", ", sizes = [")) {
    name = name.substr(0, name.find(field));
  }
  if (name.starts_with("## Call CompiledFxGraph ")) return "Call CompiledFxGraph";
  // The function, and then which of its compilations.
  if (name.starts_with("Torch-Compiled Region: ")) return std::string(name.substr(0, name.find('/')));
  const std::size_t open = name.find('#');
  if (open > 0 && name.ends_with('#') && name.find('=', open) != std::string_view::npos)
    return with_values_for_metadata(name, open);
  return std::string(name);
}

}  // namespace dispatchprobe

#pragma once

#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <string>
#include <string_view>

#include "model/report.hpp"

// The objects that several commands' JSON shares; schemas/common.schema.json describes them.
// Include <nlohmann/json.hpp> to use these.
namespace dispatchprobe::report {

using Json = nlohmann::ordered_json;

// The start of a command's output: its schema, as in "dispatchprobe.report/1", and our version.
Json json_document(std::string_view schema);

// Indented and ending in a newline. Bytes that are not UTF-8 become U+FFFD.
std::string json_text(const Json& document);

Json text_or_null(const std::string& text);  // the model keeps unknown text empty

template <typename Value, typename Result = Json>
Result or_null(const std::optional<Value>& value) {
  return value ? Result(*value) : Result();
}

template <typename Item, typename Convert, typename Result = Json>
Result array_of(const std::vector<Item>& items, Convert convert) {
  Result array = Result::array();
  for (const Item& item : items) array.push_back(convert(item));
  return array;
}

Json json_of(const Gpu& gpu);
Json json_of(const Machine& machine);
Json json_of(const Totals& totals);
Json json_of(const Finding& finding);
Json json_of(const Trial& trial);

}  // namespace dispatchprobe::report

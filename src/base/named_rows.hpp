#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/error.hpp"
#include "base/text.hpp"

namespace dispatchprobe {

// The row of a table that has this name. Throws BadInput with the nearest names.
template <typename Row>
const Row& row_named(std::span<const Row> table, std::string_view name, std::string_view noun) {
  std::vector<std::string_view> names;
  for (const Row& row : table) {
    if (row.name == name) return row;
    names.push_back(row.name);
  }
  throw BadInput("there is no " + std::string(noun) + " '" + std::string(name) + "'. " + suggestion(name, names));
}

}  // namespace dispatchprobe

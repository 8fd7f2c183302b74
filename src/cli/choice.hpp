#pragma once

#include <string>

#include "base/enum_names.hpp"
#include "base/error.hpp"
#include "base/text.hpp"

namespace dispatchprobe::cli {

// An option's value that names one of an enumeration. Throws BadInput.
template <typename Enum>
Enum parse_choice(const std::string& name) {
  if (const auto choice = enum_named<Enum>(name)) return *choice;
  throw BadInput("there is no choice '" + name + "'. " + suggestion(name, enum_names(Enum{})));
}

}  // namespace dispatchprobe::cli

#pragma once

#include <array>
#include <cstddef>
#include <optional>
#include <string_view>

namespace dispatchprobe {

// An enumeration is spelt by a function `enum_names(E)` beside it that lists its values' names in order.
template <typename... Names>
constexpr auto spelt(Names... names) {
  return std::array<std::string_view, sizeof...(Names)>{names...};
}

template <typename Enum>
constexpr std::string_view name_of(Enum value) {
  return enum_names(Enum{}).at(static_cast<std::size_t>(value));
}

template <typename Enum>
constexpr std::optional<Enum> enum_named(std::string_view name) {
  const auto names = enum_names(Enum{});
  for (std::size_t index = 0; index < names.size(); ++index) {
    if (names[index] == name) return static_cast<Enum>(index);
  }
  return std::nullopt;
}

}  // namespace dispatchprobe

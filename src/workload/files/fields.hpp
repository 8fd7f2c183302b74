#pragma once

#include <toml++/toml.h>

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/enum_names.hpp"
#include "base/units.hpp"

namespace dispatchprobe::workload {

// Forgives what editors add. Throws a Flaw.
toml::table parse_toml(std::string_view text);

// Throws a Flaw at the node's line.
[[noreturn]] void refuse(const toml::node& node, std::string message);

std::string text_of(const toml::node& node, std::string_view key);

// One TOML table's values, read with errors that name the key and the line.
class Fields {
 public:
  // `what` names the table in errors: "a kernel step".
  Fields(const toml::node& table, std::string_view what);

  // Refuses any other key, and names the nearest of these.
  void allow_only(std::span<const std::string_view> keys) const;

  const toml::table& table() const { return *table_; }
  const toml::node* find(std::string_view key) const { return table_->get(key); }
  const toml::node& get(std::string_view key) const;

  std::string text(std::string_view key) const { return text_of(get(key), key); }
  bool flag(std::string_view key) const;
  Nanos time(std::string_view key) const;  // 0 if absent

  // Without a fallback, the key is required.
  std::int64_t integer(std::string_view key, std::int64_t least, std::int64_t most,
                       std::optional<std::int64_t> fallback = {}) const;
  std::uint32_t count(std::string_view key, std::uint64_t most, std::optional<std::int64_t> fallback = {}) const;
  std::uint64_t size(std::string_view key, std::uint64_t most, std::optional<std::uint64_t> fallback = {}) const;

  // The items of an array, a lone value as one item, or nothing if the key is absent.
  std::vector<const toml::node*> items(std::string_view key) const;

  // The enumeration's first value if the key is absent.
  template <typename Enum>
  Enum choice(std::string_view key) const {
    return static_cast<Enum>(find(key) == nullptr ? 0 : position_among(key, enum_names(Enum{})));
  }

  std::size_t position_among(std::string_view key, std::span<const std::string_view> names) const;

 private:
  const toml::table* table_;
  std::string what_;
};

}  // namespace dispatchprobe::workload

#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <concepts>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include "model/trace.hpp"
#include "store/layout.hpp"

// Encoder and Decoder take the same calls, so each record's fields are listed once, in fields.hpp.
namespace dispatchprobe::store {

// What the last record of one type in this chunk held: times and correlation ids are stored as differences.
struct Previous {
  Nanos time = 0;
  std::uint64_t correlation = 0;
};
using PreviousByType = std::array<Previous, record_type_limit>;

// Differences wrap around, so any pair of values has one.
constexpr std::uint64_t zigzag(std::uint64_t value) { return (value << 1) ^ (0 - (value >> 63)); }
constexpr std::uint64_t unzigzag(std::uint64_t value) { return (value >> 1) ^ (0 - (value & 1)); }

inline void append_number(std::string& bytes, std::uint64_t value) {
  for (; value >= 0x80; value >>= 7) bytes.push_back(static_cast<char>(value | 0x80));
  bytes.push_back(static_cast<char>(value));
}

inline std::optional<std::uint64_t> take_number(std::string_view& bytes) {
  std::uint64_t value = 0;
  for (unsigned shift = 0; shift < 64 && !bytes.empty(); shift += 7) {
    const auto byte = static_cast<std::uint8_t>(bytes.front());
    bytes.remove_prefix(1);
    value |= std::uint64_t{byte & 0x7FU} << shift;
    if (byte < 0x80) return value;
  }
  return std::nullopt;
}

class Encoder {
 public:
  Encoder(std::string& bytes, Previous& previous) : bytes_(bytes), previous_(previous) {}

  template <typename... Values>
  void operator()(const Values&... values) {
    (put(values), ...);
  }

  template <typename Enum>
  void choice(Enum value, Enum /*last*/) {
    put(static_cast<std::uint64_t>(value));
  }

  void time(Nanos value) { put_difference(value, std::exchange(previous_.time, value)); }
  void time_after(Nanos value, Nanos base) { put_difference(value, base); }
  void correlation(std::uint64_t value) { put_difference(value, std::exchange(previous_.correlation, value)); }

  void optional_time_after(Nanos value, Nanos base) {
    put(value != no_time);
    if (value != no_time) time_after(value, base);
  }

  // For a number whose largest value means "none".
  template <std::unsigned_integral Number>
  void or_none(Number value) {
    put(static_cast<Number>(value + 1));
  }

  static bool has_later_fields() { return true; }

 private:
  template <typename Number>
  void put_difference(Number value, Number base) {
    put(zigzag(static_cast<std::uint64_t>(value) - static_cast<std::uint64_t>(base)));
  }

  template <typename Value>
  void put(const Value& value) {
    if constexpr (std::unsigned_integral<Value>) {
      append_number(bytes_, value);
    } else if constexpr (std::signed_integral<Value>) {
      put_difference<std::int64_t>(value, 0);
    } else if constexpr (std::floating_point<Value>) {
      put(std::bit_cast<std::uint64_t>(static_cast<double>(value)));
    } else {
      fields(*this, value);
    }
  }

  void put(const std::string& text) {
    const std::size_t size = std::min(text.size(), longest_text);
    put(size);
    bytes_.append(text, 0, size);
  }

  template <typename Value>
  void put(const std::optional<Value>& value) {
    put(value.has_value());
    if (value) put(*value);
  }

  template <typename Value>
  void put(const std::vector<Value>& values) {
    const std::size_t count = std::min(values.size(), longest_list);
    put(count);
    for (std::size_t index = 0; index < count; ++index) put(values[index]);
  }

  void put(const std::map<std::string, std::string>& entries) {
    put(entries.size());
    for (const auto& [name, value] : entries) (*this)(name, value);
  }

  std::string& bytes_;
  Previous& previous_;
};

// An absent optional or an empty text leaves its field as it was, which is how later facts add to earlier ones.
class Decoder {
 public:
  Decoder(std::string_view bytes, Previous& previous) : bytes_(bytes), previous_(previous) {}

  bool damaged() const { return damaged_; }
  bool met_newer_choice() const { return met_newer_choice_; }

  template <typename... Values>
  void operator()(Values&... values) {
    (get(values), ...);
  }

  template <typename Enum>
  void choice(Enum& value, Enum last) {
    const std::uint64_t stored = number();
    if (stored > static_cast<std::uint64_t>(last)) {
      met_newer_choice_ = true;
    } else {
      value = static_cast<Enum>(stored);
    }
  }

  void time(Nanos& value) { value = previous_.time = after(previous_.time); }
  void time_after(Nanos& value, Nanos base) { value = after(base); }
  void correlation(std::uint64_t& value) { value = previous_.correlation = after(previous_.correlation); }
  void optional_time_after(Nanos& value, Nanos base) { value = number() != 0 ? after(base) : no_time; }

  template <std::unsigned_integral Number>
  void or_none(Number& value) {
    value = static_cast<Number>(number() - 1);
  }

  // A field that a later minor version appends is read only where this is true.
  bool has_later_fields() const { return !bytes_.empty(); }

 private:
  std::uint64_t number() {
    const auto value = take_number(bytes_);
    damaged_ |= !value;
    return value.value_or(0);
  }

  std::size_t count(std::size_t limit) {
    const std::uint64_t stored = number();
    const bool possible = stored <= std::min(limit, bytes_.size());
    damaged_ |= !possible;
    return possible ? stored : 0;
  }

  template <typename Number>
  Number after(Number base) {
    return static_cast<Number>(static_cast<std::uint64_t>(base) + unzigzag(number()));
  }

  template <typename Value>
  void get(Value& value) {
    if constexpr (std::unsigned_integral<Value>) {
      value = static_cast<Value>(number());
    } else if constexpr (std::signed_integral<Value>) {
      value = after<Value>(0);
    } else if constexpr (std::floating_point<Value>) {
      value = static_cast<Value>(std::bit_cast<double>(number()));
    } else {
      fields(*this, value);
    }
  }

  void get(std::string& text) {
    const std::size_t size = count(longest_text);
    if (size > 0) text = bytes_.substr(0, size);
    bytes_.remove_prefix(size);
  }

  template <typename Value>
  void get(std::optional<Value>& value) {
    if (number() != 0) get(value.emplace());
  }

  template <typename Value>
  void get(std::vector<Value>& values) {
    values.resize(count(longest_list));
    for (Value& value : values) get(value);
  }

  void get(std::map<std::string, std::string>& entries) {
    for (std::size_t left = count(longest_list); left > 0; --left) {
      std::string name;
      get(name);
      get(entries[name]);
    }
  }

  std::string_view bytes_;
  Previous& previous_;
  bool damaged_ = false;
  bool met_newer_choice_ = false;
};

}  // namespace dispatchprobe::store

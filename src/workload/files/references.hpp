#pragma once

#include <map>
#include <string>

#include "model/plan.hpp"
#include "workload/files/fields.hpp"

namespace dispatchprobe::workload {

// The names that a workload file declares, and what its references to them mean: `input`, `input[2*i + 1]`,
// `input[4KiB:8KiB]`. Events and threads need no declaration.
class References {
 public:
  explicit References(Plan& plan) : plan_(plan) {}

  void declare_buffer(const std::string& name, const Fields& fields);
  void declare_streams(const std::string& name, const Fields& fields);

  Slice slice(const toml::node& node, std::string_view key);
  Index stream(const toml::node& node) const;
  Index event(const toml::node& node);
  std::size_t thread(const toml::node* node);  // null: the main one

  // The counters of the repeats that are being written out.
  std::map<std::string, std::uint64_t, std::less<>> counters;

 private:
  struct Declared {
    Index first = 0;
    std::uint64_t parts = 1;
  };
  using Declarations = std::map<std::string, Declared, std::less<>>;
  struct Reference {
    std::string name;
    std::optional<std::string> subscript;
  };

  static Reference split(const toml::node& node, std::string_view key);
  static const Declared& look_up(const Declarations& declared, const toml::node& node, const std::string& name,
                                 std::string_view noun);
  std::uint64_t evaluate(const toml::node& node, std::string_view expression) const;
  std::uint64_t part_number(const toml::node& node, const Reference& reference, const Declared& declared) const;
  std::string numbered_name(const toml::node& node, std::string_view key) const;

  Plan& plan_;
  Declarations buffers_;
  Declarations streams_;
  std::map<std::string, Index> events_;
  std::map<std::string, std::size_t> threads_;
  std::uint64_t slices_ = 0;
};

}  // namespace dispatchprobe::workload

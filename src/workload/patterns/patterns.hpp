#pragma once

#include <span>
#include <string>
#include <string_view>

#include "model/plan.hpp"
#include "workload/patterns/settings.hpp"

namespace dispatchprobe::workload {

struct Pattern {
  std::string_view name;
  std::string_view summary;
  OptionValues defaults;  // every option that it takes
  Plan (*build)(const Settings&);
};

std::span<const Pattern> all_patterns();

// Throws BadInput with the nearest names.
const Pattern& pattern_named(std::string_view name);

// A sound plan, or BadInput: for an option that the pattern does not take, an impossible value, or too much work.
Plan build_plan(const Pattern& pattern, const OptionValues& chosen);

// Applies --connections and --copy-connections, which suit any plan.
void set_connections(Plan& plan, const Settings& settings);

// "h2d-k-h2d · 6 streams · order rotated"
std::string title_of(const Pattern& pattern, const OptionValues& chosen);

}  // namespace dispatchprobe::workload

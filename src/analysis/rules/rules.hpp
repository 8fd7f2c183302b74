#pragma once

#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "catalog/strategies.hpp"
#include "model/report.hpp"

namespace dispatchprobe::analysis {

struct Subject;
struct Diagnosis;

// The definition of a finding. Its guide is the file of its code in catalog/guides/findings.
struct Rule {
  std::string_view code;
  Area area = Area::launch_gaps;
  std::string_view shows;                       // what the recording shows when it fires, as a clause
  std::vector<catalog::StrategyId> strategies;  // that can cure it, the usual one first
  std::optional<Diagnosis> (*detect)(const Subject&) = nullptr;
  bool by_cause = false;  // each strategy cures another cause, so a trial of one says nothing of the rest
};

// One row for each finding code, by area.
std::span<const Rule> rules();

}  // namespace dispatchprobe::analysis

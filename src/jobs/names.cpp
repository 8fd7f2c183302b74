#include "jobs/names.hpp"

#include "analysis/rules/rules.hpp"
#include "report/guides.hpp"
#include "workload/patterns/patterns.hpp"
#include "workload/strategies/strategies.hpp"

namespace dispatchprobe::jobs {
namespace {

template <typename Rows, typename Member>
std::vector<std::string> names_in(const Rows& rows, Member name) {
  std::vector<std::string> names;
  names.reserve(rows.size());
  for (const auto& row : rows) names.emplace_back(row.*name);
  return names;
}

}  // namespace

std::vector<std::string> pattern_names() { return names_in(workload::all_patterns(), &workload::Pattern::name); }
std::vector<std::string> strategy_names() { return names_in(workload::all_strategies(), &workload::Strategy::name); }
std::vector<std::string> finding_codes() { return names_in(analysis::rules(), &analysis::Rule::code); }
std::vector<std::string> guide_names() { return names_in(report::guides(), &report::Guide::name); }

}  // namespace dispatchprobe::jobs

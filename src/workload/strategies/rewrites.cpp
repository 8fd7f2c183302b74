#include "workload/strategies/rewrites.hpp"

#include <fmt/core.h>

#include "workload/validation.hpp"

namespace dispatchprobe::workload {

Rewrites apply(Rewrites (*rewrite)(const Plan&), const Plan& plan) {
  Rewrites rewrites = rewrite(plan);
  std::erase_if(rewrites.forms, [&](const Rewrite& form) {
    const auto flaw = find_flaw(form.plan);
    if (flaw) rewrites.why_not = fmt::format("once rewritten, the workload could not run: {}", flaw->message);
    return flaw.has_value();
  });
  if (!rewrites.forms.empty()) rewrites.why_not.clear();
  return rewrites;
}

}  // namespace dispatchprobe::workload

#include <algorithm>
#include <bit>
#include <cstdlib>

#include "workload/strategies/shared.hpp"

namespace dispatchprobe::workload {

// Each connection adds to the driver's start-up and memory, so this asks for no more than the streams need.
Rewrites rewrite_connections(const Plan& plan) {
  const auto streams = static_cast<int>(streams_used(plan).size());
  const int wanted = std::min(most_connections, static_cast<int>(std::bit_ceil(static_cast<unsigned>(streams))));
  Plan rewritten = plan;
  bool changed = false;
  for (const char* variable : {connections_variable, copy_connections_variable}) {
    const auto setting = plan.environment.find(variable);
    const int present = setting == plan.environment.end() ? default_connections : std::atoi(setting->second.c_str());
    if (present >= std::min(streams, wanted)) continue;
    rewritten.environment[variable] = std::to_string(wanted);
    changed = true;
  }
  return if_changed(changed, std::move(rewritten), "the streams do not outnumber the connections");
}

}  // namespace dispatchprobe::workload

#pragma once

#include <algorithm>
#include <map>
#include <utility>

#include "model/trace.hpp"

namespace dispatchprobe {

// Calls visit(operation, since) for each operation that ends a stretch in which its process kept its device idle.
template <typename Visit>
void for_each_idle_gap(const Trace& trace, Visit visit) {
  std::map<std::pair<Index, int>, Nanos> busy_until;
  for (const Operation& operation : trace.operations) {
    const Stream& stream = trace.streams[operation.stream];
    Nanos& until = busy_until.try_emplace({stream.process, stream.device}, operation.start).first->second;
    if (operation.start > until) visit(operation, until);
    until = std::max(until, operation.end);
  }
}

}  // namespace dispatchprobe

#include <algorithm>

#include "analysis/window/iterations.hpp"

namespace dispatchprobe::analysis {

IssueOrder::IssueOrder(const Trace& trace, Scope scope) : trace_(trace), scope_(scope) {
  std::vector<Index> operations;
  for (Index index = 0; index < trace.operations.size(); ++index) {
    const Operation& operation = trace.operations[index];
    if (!operation.migration && scope.holds(trace.streams[operation.stream])) operations.push_back(index);
  }
  order_ = in_issue_order(trace, operations);
  finished_.reserve(size());
  Nanos latest = no_time;
  for (std::size_t place = 0; place < size(); ++place) {
    latest = std::max({latest, (*this)[place].start, (*this)[place].end});
    finished_.push_back(latest);
  }
}

std::size_t IssueOrder::issued_before(Nanos time) const {
  const auto later = std::ranges::partition_point(order_, [&](const Issued& issued) {
    return issued.calls_begun == 0 || trace_.calls[issued.calls_begun - 1].start < time;
  });
  return static_cast<std::size_t>(later - order_.begin());
}

Nanos IssueOrder::finished(std::size_t count) const { return count == 0 ? begun(0) : finished_[count - 1]; }

Nanos IssueOrder::begun(std::size_t place) const {
  const Operation& operation = (*this)[place];
  return operation.call == no_index ? operation.start : std::min(operation.start, trace_.calls[operation.call].start);
}

}  // namespace dispatchprobe::analysis

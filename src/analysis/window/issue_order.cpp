#include <algorithm>

#include "analysis/window/iterations.hpp"

namespace dispatchprobe::analysis {
namespace {

constexpr double weight_of_a_copy = 1.0 / 16;  // beside a kernel's: loading weights is a loop too

// The share of all work that comes before each place: half by count, half by time.
std::vector<double> work_before(const IssueOrder& order) {
  const auto weight = [&](std::size_t place) {
    return order[place].kind == OperationKind::kernel ? 1 : weight_of_a_copy;
  };
  const auto time = [&](std::size_t place) {
    return weight(place) * static_cast<double>(span_of(order[place]).length() + 1);
  };
  double all_weight = 0;
  double all_time = 0;
  for (std::size_t place = 0; place < order.size(); ++place) {
    all_weight += weight(place);
    all_time += time(place);
  }
  std::vector<double> before(order.size() + 1, 0);
  for (std::size_t place = 0; place < order.size(); ++place) {
    before[place + 1] = before[place] + (weight(place) / all_weight + time(place) / all_time) / 2;
  }
  return before;
}

}  // namespace

IssueOrder::IssueOrder(const Trace& trace, Scope scope) : trace_(trace), scope_(scope) {
  std::vector<Index> operations;
  for (Index index = 0; index < trace.operations.size(); ++index) {
    const Operation& operation = trace.operations[index];
    if (!operation.migration && scope.holds(trace.streams[operation.stream])) operations.push_back(index);
  }
  order_ = in_issue_order(trace, operations);
  work_before_ = work_before(*this);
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

#include "analysis/window/issue_order.hpp"

#include <algorithm>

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

std::vector<Issued> issued_in(const Trace& trace, Scope scope) {
  std::vector<Index> operations;
  for (Index index = 0; index < trace.operations.size(); ++index) {
    const Operation& operation = trace.operations[index];
    if (!operation.migration && scope.holds(trace.streams[operation.stream])) operations.push_back(index);
  }
  return in_issue_order(trace, operations);
}

}  // namespace

IssueOrder::IssueOrder(const Trace& trace, Scope scope) : IssueOrder(trace, scope, issued_in(trace, scope), no_index) {}

IssueOrder::IssueOrder(const Trace& trace, Scope scope, std::vector<Issued> order, Index thread)
    : trace_(trace), scope_(scope), thread_(thread), order_(std::move(order)), work_before_(work_before(*this)) {
  finished_.reserve(size());
  std::vector<Index> launches(trace.names.size());
  Nanos latest = no_time;
  for (std::size_t place = 0; place < size(); ++place) {
    const Operation& each = (*this)[place];
    latest = std::max({latest, each.start, each.end});
    finished_.push_back(latest);
    launches[each.name] += each.kind == OperationKind::kernel ? 1 : 0;
  }
  for (NameId name = 0; name < launches.size(); ++name) {
    if (launches[name] > 0) kernels_.emplace(name, launches[name]);
  }
}

IssueOrder IssueOrder::part(std::size_t first, std::size_t end) const {
  const auto places = std::span(order_).first(end).subspan(first);
  return {trace_, scope_, {places.begin(), places.end()}, thread_};
}

std::map<Index, IssueOrder> IssueOrder::by_thread() const {
  std::vector<std::vector<Issued>> own(trace_.threads.size());
  for (std::size_t place = 0; place < size() && own.size() > 1; ++place) {
    if (const Index thread = thread_of(place); thread != no_index) own[thread].push_back(order_[place]);
  }
  std::map<Index, IssueOrder> threads;
  for (Index thread = 0; thread < own.size(); ++thread) {
    if (own[thread].empty() || own[thread].size() == size()) continue;
    IssueOrder order(trace_, scope_, std::move(own[thread]), thread);
    if (!order.kernels().empty()) threads.emplace(thread, std::move(order));
  }
  return threads;
}

Index IssueOrder::thread_of(std::size_t place) const {
  const Index call = (*this)[place].call;
  return call == no_index ? no_index : trace_.calls[call].thread;
}

std::optional<std::size_t> IssueOrder::first_kernel(std::size_t first, std::size_t end) const {
  for (std::size_t place = first; place < end; ++place) {
    if ((*this)[place].kind == OperationKind::kernel) return place;
  }
  return std::nullopt;
}

std::size_t IssueOrder::issued_before(Nanos time) const {
  const auto later = std::ranges::partition_point(order_, [&](const Issued& issued) {
    return issued.calls_begun == 0 || trace_.calls[issued.calls_begun - 1].start < time;
  });
  return static_cast<std::size_t>(later - order_.begin());
}

Nanos IssueOrder::finished(std::size_t count) const { return count == 0 ? begun(0) : finished_[count - 1]; }

Nanos IssueOrder::begun(std::size_t place) const {
  const Operation& each = (*this)[place];
  return each.call == no_index ? each.start : std::min(each.start, trace_.calls[each.call].start);
}

}  // namespace dispatchprobe::analysis

#pragma once

#include <map>
#include <optional>
#include <vector>

#include "analysis/intervals.hpp"
#include "analysis/scope.hpp"

namespace dispatchprobe::analysis {

// Some of a scope's operations, in the order of issue.
class IssueOrder {
 public:
  IssueOrder(const Trace& trace, Scope scope);

  IssueOrder part(std::size_t first, std::size_t end) const;
  // The operations of each thread that launches kernels; nothing where one thread issues them all.
  std::map<Index, IssueOrder> by_thread() const;

  const Trace& trace() const { return trace_; }
  Scope scope() const { return scope_; }
  // Whether the thread's calls and ranges go with these operations.
  bool follows(Index thread) const {
    return thread_ == no_index ? trace_.threads[thread].process == scope_.process : thread == thread_;
  }
  std::size_t size() const { return order_.size(); }
  const Operation& operator[](std::size_t place) const { return trace_.operations[operation(place)]; }
  Index operation(std::size_t place) const { return order_[place].operation; }
  Index calls_begun(std::size_t place) const { return order_[place].calls_begun; }
  // no_index where its call is unknown.
  Index thread_of(std::size_t place) const;

  // The share of all the work that lies between two places. Copies count for little.
  double work(std::size_t first, std::size_t last) const { return work_before_[last] - work_before_[first]; }
  // The place of the first kernel from `first` up to `end`.
  std::optional<std::size_t> first_kernel(std::size_t first, std::size_t end) const;
  // How many were issued before this time.
  std::size_t issued_before(Nanos time) const;
  // When the first `count` operations had all finished. With none, when the host began on the first.
  Nanos finished(std::size_t count) const;
  // When the host began on this one, or the GPU did if its call is unknown.
  Nanos begun(std::size_t place) const;
  Span extent() const { return {begun(0), finished(size())}; }

  // The names of its kernels, with how often each was launched.
  const std::map<NameId, Index>& kernels() const { return kernels_; }

 private:
  IssueOrder(const Trace& trace, Scope scope, std::vector<Issued> order, Index thread);

  const Trace& trace_;
  Scope scope_;
  Index thread_;
  std::vector<Issued> order_;
  std::vector<double> work_before_;
  std::vector<Nanos> finished_;
  std::map<NameId, Index> kernels_;
};

}  // namespace dispatchprobe::analysis

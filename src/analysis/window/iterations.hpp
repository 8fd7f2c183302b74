#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "analysis/intervals.hpp"
#include "analysis/scope.hpp"

// The ways of finding iterations, between which find_window chooses.
namespace dispatchprobe::analysis {

// A scope's operations in the order of issue.
class IssueOrder {
 public:
  IssueOrder(const Trace& trace, Scope scope);

  const Trace& trace() const { return trace_; }
  Scope scope() const { return scope_; }
  std::size_t size() const { return order_.size(); }
  const Operation& operator[](std::size_t place) const { return trace_.operations[order_[place].operation]; }
  Index calls_begun(std::size_t place) const { return order_[place].calls_begun; }

  // The share of all the work that lies between two places. Copies count for little.
  double work(std::size_t first, std::size_t last) const { return work_before_[last] - work_before_[first]; }
  // How many were issued before this time.
  std::size_t issued_before(Nanos time) const;
  // When the first `count` operations had all finished. With none, when the host began on the first.
  Nanos finished(std::size_t count) const;
  // When the host began on this one, or the GPU did if its call is unknown.
  Nanos begun(std::size_t place) const;

 private:
  const Trace& trace_;
  Scope scope_;
  std::vector<Issued> order_;
  std::vector<Nanos> finished_;
  std::vector<double> work_before_;
};

struct Iterations {
  std::vector<Nanos> boundaries;  // at least two, ascending
  std::string chosen_by;
  std::optional<Span> prefill;  // a step just before them that ran other kernels
};

// "Step 10 to 20" and "Step 20 to 30" are both "Step # to #".
std::string without_numbers(std::string_view name);

// The ranges of this name; failing that, those whose names differ from it only in their numbers.
std::optional<Iterations> iterations_of_range(const IssueOrder& order, std::string_view name);

// A profiler's steps, or else the outermost repeating range that holds most of the work.
std::optional<Iterations> iterations_from_ranges(const IssueOrder& order);

// The outermost loop that the sequence of operations and waits shows.
std::optional<Iterations> iterations_from_sequence(const IssueOrder& order);

// Like steps of at most `longest` operations that each end in a wait, where they are nearly all of a loop that holds
// this much `work`, or a good part of it and follow a prefill. `waits` counts the operations issued before each wait.
std::optional<Iterations> iterations_between_waits(const IssueOrder& order, std::span<const Index> waits,
                                                   double longest, double work);

// Whether a kernel's first launch, slowed by loading its code, lies in the span.
bool loads_code_in(const IssueOrder& order, Span span);

// For work that does not repeat: when loading and first launches were over.
Nanos end_of_start_up(const IssueOrder& order);

}  // namespace dispatchprobe::analysis

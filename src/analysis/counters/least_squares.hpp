#pragma once

#include <cstddef>
#include <span>
#include <vector>

namespace dispatchprobe::analysis {

// An unknown's coefficient in one equation. Most are 0, and left out.
struct Term {
  std::size_t unknown = 0;
  double coefficient = 0;
};

inline double value_of(std::span<const Term> terms, std::span<const double> unknowns) {
  double sum = 0;
  for (const Term& term : terms) sum += term.coefficient * unknowns[term.unknown];
  return sum;
}

// The normal equations of a least-squares fit of a few hundred unknowns, solved by Cholesky's method.
class NormalEquations {
 public:
  explicit NormalEquations(std::size_t unknowns) : size_(unknowns), matrix_(unknowns * unknowns) {}

  void add(std::span<const Term> equation);  // no unknown may come twice
  void factorize();                          // once, after the last add

  // Given the sums of coefficient × observation for each unknown, the unknowns that fit best.
  std::vector<double> solve(std::vector<double> sums) const;

  // The variance of this sum of unknowns, if an observation's is 1. It is huge where the equations do not decide it.
  double variance_of(std::span<const Term> sum) const;

 private:
  double& at(std::size_t row, std::size_t column) { return matrix_[row * size_ + column]; }
  double at(std::size_t row, std::size_t column) const { return matrix_[row * size_ + column]; }

  std::size_t size_;
  std::vector<double> matrix_;  // only the lower triangle is used
};

}  // namespace dispatchprobe::analysis

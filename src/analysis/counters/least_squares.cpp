#include "analysis/counters/least_squares.hpp"

#include <algorithm>
#include <cmath>

namespace dispatchprobe::analysis {

void NormalEquations::add(std::span<const Term> equation) {
  for (const Term& row : equation) {
    for (const Term& column : equation) {
      if (column.unknown <= row.unknown) at(row.unknown, column.unknown) += row.coefficient * column.coefficient;
    }
  }
}

void NormalEquations::factorize() {
  constexpr double ridge = 1e-6;  // keeps an unknown that no equation decides from spoiling the others
  for (std::size_t row = 0; row < size_; ++row) {
    for (std::size_t column = 0; column <= row; ++column) {
      double rest = at(row, column);
      for (std::size_t inner = 0; inner < column; ++inner) rest -= at(row, inner) * at(column, inner);
      at(row, column) = column < row ? rest / at(column, column) : std::sqrt(std::max(rest, 0.0) + ridge);
    }
  }
}

std::vector<double> NormalEquations::solve(std::vector<double> sums) const {
  for (std::size_t row = 0; row < size_; ++row) {
    for (std::size_t column = 0; column < row; ++column) sums[row] -= at(row, column) * sums[column];
    sums[row] /= at(row, row);
  }
  for (std::size_t row = size_; row-- > 0;) {
    sums[row] /= at(row, row);
    for (std::size_t column = 0; column < row; ++column) sums[column] -= at(row, column) * sums[row];
  }
  return sums;
}

double NormalEquations::variance_of(std::span<const Term> sum) const {
  std::vector<double> coefficients(size_);
  for (const Term& term : sum) coefficients[term.unknown] = term.coefficient;
  return value_of(sum, solve(std::move(coefficients)));
}

}  // namespace dispatchprobe::analysis

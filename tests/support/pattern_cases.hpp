#pragma once

#include <map>
#include <ostream>
#include <string>
#include <vector>

namespace dispatchprobe::test {

struct PatternCase {
  std::string pattern;
  std::map<std::string, std::string, std::less<>> options;

  // Fit for a test's name.
  std::string name() const;
  std::vector<std::string> run_arguments() const;
};

std::ostream& operator<<(std::ostream& stream, const PatternCase& pattern_case);

// Small forms of every pattern, which between them use every option and every strategy.
const std::vector<PatternCase>& small_pattern_cases();

}  // namespace dispatchprobe::test

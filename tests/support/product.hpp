#pragma once

#include <filesystem>
#include <map>
#include <ostream>
#include <string>
#include <vector>

#include "platform/child_process.hpp"

namespace dispatchprobe::test {

#ifdef _WIN32
inline constexpr bool on_windows = true;
#else
inline constexpr bool on_windows = false;
#endif

struct Outcome {
  int status = 0;
  std::string output;
  std::string errors;
};

std::ostream& operator<<(std::ostream& stream, const Outcome& outcome);

// The dispatchprobe executable. It lies beside the tests, in a build folder and in a bundle alike.
std::filesystem::path product_path();

Outcome run_program(platform::Command command);
Outcome run_product(const std::vector<std::string>& arguments,
                    const std::map<std::string, std::string>& environment = {});

}  // namespace dispatchprobe::test

#pragma once

#include <gtest/gtest.h>

#include <nlohmann/json.hpp>
#include <optional>
#include <string>
#include <vector>

#include "platform/files.hpp"
#include "support/product.hpp"

namespace dispatchprobe::test {

// A made-up PyTorch trace: eight ranges named "step", each with twenty kernels and then a wait.
struct Chain {
  int kernel_us = 0;
  int launch_every_us = 0;
  std::optional<int> rank;
  int kernels_a_step = 20;
  int later_kernel_us = 0;  // of a second loop like it, with another kernel and no ranges
};

inline constexpr Chain starved_chain{.kernel_us = 2, .launch_every_us = 12};
inline constexpr Chain healthy_chain{.kernel_us = 2000, .launch_every_us = 12};

// A scratch folder for the files that a test hands to the executable.
class Workspace : public testing::Test {
 protected:
  std::string path(const std::string& name = "") const { return (folder_.path() / name).string(); }

  // These return the file's path.
  std::string write(const std::string& name, const std::string& contents) const;
  std::string write(const std::string& name, const Chain& chain) const;

 private:
  platform::TemporaryFolder folder_;
};

// Runs the executable with --format json, and expects it to succeed.
nlohmann::json json_from(std::vector<std::string> arguments);

// Whether the executable ended with this status and a message that holds these words.
testing::AssertionResult ends_with(int status, const std::string& words, const std::vector<std::string>& arguments);

}  // namespace dispatchprobe::test

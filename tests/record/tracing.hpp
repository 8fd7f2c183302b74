#pragma once

#include <gtest/gtest.h>

#include <algorithm>
#include <iomanip>
#include <map>
#include <sstream>
#include <string>
#include <vector>

#include "platform/files.hpp"
#include "record/cupti_unavailable.hpp"
#include "record/stand_ins.hpp"
#include "store/reader.hpp"
#include "support/stand_in_driver.hpp"

namespace dispatchprobe::test {

// Runs `dispatchprobe trace` against the stand-ins, with its files in a folder of its own.
class Tracing : public testing::Test {
 protected:
  using Words = std::vector<std::string>;

  Outcome trace_command(const Words& options, const Words& command) const {
    Words words{"trace", "--calibration", "none", "-o", recording.string()};
    words.insert(words.end(), options.begin(), options.end());
    words.emplace_back("--");
    words.insert(words.end(), command.begin(), command.end());
    return run_product(words, environment);
  }

  // Steps are parted by spaces, except within single quotes. The program runs in the folder.
  Outcome run_steps(const std::string& steps, const Words& options = {}) const {
    Words command{tracing_program().string(), "cd=" + folder.path().string()};
    std::istringstream text(steps);
    for (std::string step; text >> std::quoted(step, '\'', '\0');) command.push_back(step);
    return trace_command(options, command);
  }

  // Of the stand-in program with these steps, which must end with this status.
  Trace trace_steps(const std::string& steps, const Words& options = {}, int status = 0) const {
    const Outcome outcome = run_steps(steps, options);
    EXPECT_EQ(outcome.status, status) << outcome;
    return store::read_recording(recording);
  }

  static testing::AssertionResult warns(const Trace& trace, std::string_view words) {
    const auto says = [&](const std::string& warning) { return warning.find(words) != std::string::npos; };
    if (std::ranges::any_of(trace.warnings, says)) return testing::AssertionSuccess();
    return testing::AssertionFailure() << testing::PrintToString(trace.warnings);
  }

  platform::TemporaryFolder folder;
  std::filesystem::path recording = folder.path() / "run.dprobe";
  std::map<std::string, std::string> environment{
      {record::cupti_variable, stand_in_cupti_file().string()},
      {library_path_variable, library_path({"tracing-stand-ins/driver", "stand-in-nvml"})}};
};

}  // namespace dispatchprobe::test

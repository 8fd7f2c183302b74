#pragma once

#include <stdexcept>
#include <string>

namespace dispatchprobe {

enum class ExitCode { done = 0, gate_failed = 1, bad_input = 2, no_gpu = 3, run_failed = 4 };

// Printed once, by main. The message names the cause and then the next step.
class Failure : public std::runtime_error {
 public:
  Failure(ExitCode code, const std::string& message) : std::runtime_error(message), code_(code) {}
  ExitCode code() const { return code_; }

 private:
  ExitCode code_;
};

struct BadInput : Failure {
  explicit BadInput(const std::string& message) : Failure(ExitCode::bad_input, message) {}
};

struct NoGpu : Failure {
  explicit NoGpu(const std::string& message) : Failure(ExitCode::no_gpu, message) {}
};

struct RunFailed : Failure {
  explicit RunFailed(const std::string& message) : Failure(ExitCode::run_failed, message) {}
};

}  // namespace dispatchprobe

#pragma once

#include <optional>
#include <string_view>

#include "base/error.hpp"
#include "preflight/expectations.hpp"

namespace dispatchprobe::preflight {

enum class IfBusy { run, wait, skip, fail };
constexpr auto enum_names(IfBusy /*tag*/) { return spelt("run", "wait", "skip", "fail"); }

struct CheckOptions {
  std::optional<int> device;  // by default, every visible one
  IfBusy if_busy = IfBusy::run;
  bool strict = false;
  Expectations expectations;
};

// The way to a Station, which may hang or die. The first two throw Failure, and can be used again afterwards.
class Instruments {
 public:
  virtual ~Instruments() = default;
  virtual Survey survey() = 0;
  virtual Measurement measure(std::string_view probe, int device) = 0;
  virtual bool pause(Nanos duration) = 0;  // false, at once, if the check's time would run out
};

struct CheckOutcome {
  CheckResult result;
  ExitCode exit_code = ExitCode::done;
};

// An error ends up in the result, which then fails. It throws only BadInput, for a device that does not exist.
CheckOutcome run_check(Instruments& instruments, const CheckOptions& options);

}  // namespace dispatchprobe::preflight

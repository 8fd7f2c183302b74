#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "model/check_result.hpp"
#include "preflight/probes/probes.hpp"

namespace dispatchprobe::preflight {

// The user's word on one probe, in the probe's unit.
struct Limit {
  std::optional<double> warn_above;
  std::optional<double> fail_above;
  std::optional<double> warn_below;
  std::optional<double> fail_below;
  std::optional<double> tolerance;  // in place of the probe's own and of the baseline's noise
  bool skip = false;
};

// What a machine is held to, beyond what holds on any hardware.
struct Expectations {
  std::optional<CheckResult> baseline;
  std::map<std::string, Limit, std::less<>> limits;

  Limit limit_of(std::string_view probe) const;

  // Can only make the result worse. On a busy GPU, a departure from the baseline only warns.
  void hold_to(ProbeResult& result, const Probe& probe, const Subject& subject, bool busy) const;

  // One sentence for each way in which this machine is not the baseline's.
  std::vector<std::string> differences(const Survey& survey, const std::vector<int>& devices) const;
};

// Only the usual measurement's noise widens it: a fault may well bring noise of its own.
double tolerance_of(const Probe& probe, const Measurement& usual);

// How many times worse than `usual` a value is: 1 is the same, and less is better.
double times_worse(double value, double usual, Better better);

}  // namespace dispatchprobe::preflight

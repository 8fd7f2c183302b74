#pragma once

#include <map>
#include <string>

#include "platform/device_usage.hpp"
#include "watch/sample.hpp"

namespace dispatchprobe::watch {

struct MachineTotals {
  Figure busy_seconds;
  std::map<std::string, platform::DiskUsage> disks;
  std::map<std::string, platform::NetworkUsage> networks;
};

MachineTotals machine_totals();

// The machine now, with the rates between two looks at its totals.
MachineSample machine_between(const MachineTotals& before, const MachineTotals& after, Nanos elapsed);

}  // namespace dispatchprobe::watch

#pragma once

#include "model/machine.hpp"
#include "platform/shared_library.hpp"

namespace dispatchprobe::record {

// The few things that the injected library asks of the driver that loaded it.
class LoadedDriver {
 public:
  LoadedDriver();  // throws CuptiUnavailable if the process has none

  int cuda_version() const;  // this alone may be asked while the driver initializes

  // What CUPTI's device record leaves out.
  Gpu describe(int device) const;

  std::optional<int> device_count() const;  // nothing once the driver has shut down

 private:
  platform::SharedLibrary library_;
};

}  // namespace dispatchprobe::record

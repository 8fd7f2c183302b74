#pragma once

#include <map>
#include <utility>

#include "formats/builder/trace_builder.hpp"
#include "formats/kineto/event.hpp"

namespace dispatchprobe::formats {

// The GPU's tensors, as profile_memory=True reports their coming and going.
class Tensors {
 public:
  void add(const KinetoEvent& event, TraceBuilder& builder);

  // Adds what was held when the profile began, as one allocation.
  void finish(TraceBuilder& builder) const;

 private:
  std::map<std::pair<std::int64_t, int>, AllocationRecord> held_before_;  // by process and device
};

}  // namespace dispatchprobe::formats

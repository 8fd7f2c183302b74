#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string_view>
#include <vector>

#include "formats/builder/trace_builder.hpp"
#include "formats/kineto/event.hpp"

namespace dispatchprobe::formats {

// The events of jax.profiler's Chrome trace. They have no category, so their process and arguments say what they are.
//
//   "/device:GPU:0"   with a correlation id: a kernel, copy or memset, whose tid is its stream
//   "/host:CPU"       with one: the call that issued it, named after the work. Without: a range
class XlaEvents {
 public:
  void name_process(std::uint64_t pid, std::string_view name);
  void add(const KinetoEvent& event, TraceBuilder& builder);

  bool recognised() const { return host_.has_value() || !devices_.empty(); }
  bool has_python_calls() const { return has_python_calls_; }
  bool has_jax_calls() const { return has_jax_calls_; }

  // Once all events are in.
  void add_ranges(TraceBuilder& builder);

 private:
  struct HostRange {
    RangeRecord record;
    bool is_jax_call = false;
  };

  void add_host_event(KinetoEvent event, TraceBuilder& builder);

  std::map<std::uint64_t, std::uint64_t> devices_;  // by pid
  std::optional<std::uint64_t> host_;
  std::vector<HostRange> ranges_;
  bool has_python_calls_ = false;
  bool has_jax_calls_ = false;
};

}  // namespace dispatchprobe::formats

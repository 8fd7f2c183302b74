#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "model/records.hpp"
#include "record/cupti.hpp"
#include "record/local_memory.hpp"

namespace dispatchprobe::record {

// A function of the runtime or the driver, as CUPTI numbers it.
struct ApiFunction {
  CUpti_CallbackDomain domain = CUPTI_CB_DOMAIN_INVALID;
  CUpti_CallbackId id = 0;
  std::string name;  // without version or per-thread suffixes
  CallKind kind = CallKind::other;
  bool per_thread_stream = false;

  bool is_trivial() const;  // a record of it would cost more than it does
  bool allocates_managed() const { return kind == CallKind::allocate && name.ends_with("Managed"); }
  bool issues_work() const;
  bool involves_event() const;  // it records one, or waits for or asks about an event or a stream
};

// Asked of the library, not of our headers, so that functions newer than this build are found. By domain, then id.
std::vector<ApiFunction> list_functions(const Cupti& cupti);

// The stream and event among the arguments of a host function's launch, or of a call that involves_event. Call it on
// exit from the call. Nothing if that failed, since its handles may then be anything.
std::optional<CallDetailRecord> read_arguments(const Cupti& cupti, const ApiFunction& function,
                                               const CUpti_CallbackData& call, std::int64_t process);

// The functions of a module that has just been loaded.
std::vector<CompiledFunction> read_module(const CUpti_ResourceData& loaded);

}  // namespace dispatchprobe::record

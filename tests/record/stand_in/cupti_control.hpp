#pragma once

#include <cupti_activity.h>

#include <cstdint>
#include <functional>
#include <string_view>

#include "stand_in/system.hpp"

namespace dispatchprobe::test {

// The driver's side of the stand-in CUPTI: what happens, for it to record.
class CuptiControl {
 public:
  virtual ~CuptiControl() = default;

  // Null unless the stand-in is loaded.
  static CuptiControl* loaded() {
    void* library = stand_in::loaded_library(stand_in::cupti_file_name);
    if (library == nullptr) library = stand_in::loaded_library(stand_in::cupti_12_file_name);
    void* find = library != nullptr ? stand_in::address_in(library, "stand_in_cupti") : nullptr;
    return find != nullptr ? reinterpret_cast<CuptiControl* (*)()>(find)() : nullptr;
  }

  // Kept only if its kind is enabled.
  template <typename Record>
  void emit(const Record& record) {
    emit_bytes(&record);
  }
  void describe(CUpti_ActivityKind kind) {
    if (kind == CUPTI_ACTIVITY_KIND_CONTEXT)
      return emit(CUpti_ActivityContext3{.kind = kind, .contextId = 1, .nullStreamId = 7});
    emit(CUpti_ActivityDevice5{.kind = kind, .uuid = {{1, 2}}, .name = "Stand-in GPU", .isCudaVisible = 1});
  }
  virtual void emit_bytes(const void* record) = 0;
  virtual bool records(CUpti_ActivityKind kind) = 0;
  virtual bool takes_latency_timestamps() const = 0;

  // An API call, with its callbacks and its record. `work` gets its correlation id.
  virtual void call(std::string_view name, const void* arguments, const std::function<void(std::uint32_t)>& work) = 0;

  virtual void load_module(std::string_view cubin) = 0;
  virtual std::uint64_t now() const = 0;
  virtual void drop_records(std::size_t count) = 0;
  virtual void fail_fatally() = 0;
  virtual void fault_on_gpu() = 0;                                                 // every later call fails
  virtual void while_switching(std::function<void(CUpti_ActivityKind)> work) = 0;  // any kind, on or off
  virtual void subscribe_rival() = 0;
  virtual void give_buffers_to_rival() = 0;
  virtual void restart(std::uint32_t version) = 0;
};

}  // namespace dispatchprobe::test

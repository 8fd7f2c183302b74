#pragma once

#include <cupti_activity.h>
#include <cupti_callbacks.h>
#include <cupti_version.h>

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>

#include "base/units.hpp"
#include "record/cupti_unavailable.hpp"

namespace dispatchprobe::record {

// cuptiGetVersion's numbers for the releases that lengthened a record or mended a fault.
inline constexpr std::uint32_t cupti_12_4 = 22;
inline constexpr std::uint32_t cupti_12_8 = 26;
inline constexpr std::uint32_t cupti_13_0 = 130000;
inline constexpr std::uint32_t cupti_13_0_1 = 130001;
inline constexpr std::uint32_t cupti_13_4_1 = 130401;

// CUpti_SubscriberParams, which headers before 13.0 lack.
struct SubscriberNames {
  std::size_t size = sizeof(SubscriberNames);
  const char* ours = nullptr;
  char* theirs = nullptr;
  std::size_t their_capacity = 0;
};

// The functions of a CUPTI loaded at run time.
struct Cupti {
  std::filesystem::path file;
  std::uint32_t version = 0;
  bool came_with_program = false;  // it was loaded before we looked
  bool lacks_old_gpu = false;      // the machine has a GPU that this release has dropped

  decltype(&cuptiGetVersion) get_version = nullptr;
  decltype(&cuptiGetResultString) result_string = nullptr;
  decltype(&cuptiGetTimestamp) timestamp = nullptr;
  decltype(&cuptiSubscribe) subscribe = nullptr;
  decltype(&cuptiUnsubscribe) unsubscribe = nullptr;
  decltype(&cuptiEnableCallback) enable_callback = nullptr;
  decltype(&cuptiGetCallbackName) callback_name = nullptr;
  decltype(&cuptiSetThreadIdType) set_thread_id_type = nullptr;
  decltype(&cuptiGetDeviceId) device_id = nullptr;
  decltype(&cuptiGetStreamIdEx) stream_id = nullptr;
  decltype(&cuptiActivityRegisterCallbacks) register_buffers = nullptr;
  decltype(&cuptiActivityEnable) enable = nullptr;
  decltype(&cuptiActivityEnableAndDump) enable_and_dump = nullptr;
  decltype(&cuptiActivityDisable) disable = nullptr;
  decltype(&cuptiActivityEnableLatencyTimestamps) enable_latency_timestamps = nullptr;
  decltype(&cuptiActivityFlushAll) flush = nullptr;
  decltype(&cuptiActivityGetNextRecord) next_record = nullptr;
  decltype(&cuptiActivityGetNumDroppedRecords) dropped_records = nullptr;

  // Null in older releases.
  CUptiResult (*subscribe_by_name)(CUpti_SubscriberHandle*, CUpti_CallbackFunc, void*, SubscriberNames*) = nullptr;
  CUptiResult (*enable_runtime_call)(CUpti_CallbackId, std::uint8_t) = nullptr;
  CUptiResult (*enable_driver_call)(CUpti_CallbackId, std::uint8_t) = nullptr;
  CUptiResult (*enable_event_timestamps)(std::uint8_t) = nullptr;
  decltype(&cuptiActivityConfigureUnifiedMemoryCounter) configure_paging = nullptr;

  Nanos now() const;  // on the records' clock

  // Throws CuptiUnavailable, saying what the result means for the user.
  void check(CUptiResult result) const;
  std::string result_name(CUptiResult result) const;

  // These are sentences. `wanted` is "another", "a newer" or the like.
  std::string how_to_replace(std::string_view wanted) const;
  std::string advice_for_unknown_gpu() const;
};

// The copy that this process has loaded, or else one that fits a driver of this cuDriverGetVersion.
// `has_old_gpu`: the machine has one below oldest_gpu_of_cupti_13, so CUPTI 12 is tried first.
// The driver must be loaded first. Throws CuptiUnavailable.
Cupti load_cupti(int cuda_version, bool has_old_gpu = false);

// The same, but one that has the libraries for counters beside it comes first.
Cupti load_cupti_for_counters(int cuda_version);

}  // namespace dispatchprobe::record

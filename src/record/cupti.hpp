#pragma once

#include <cupti_activity.h>
#include <cupti_callbacks.h>
#include <cupti_version.h>

#include <cstdint>
#include <filesystem>
#include <string>

#include "model/units.hpp"
#include "record/cupti_unavailable.hpp"

namespace dispatchprobe::record {

// cuptiGetVersion's numbers for the releases that lengthened a record.
inline constexpr std::uint32_t cupti_12_4 = 22;
inline constexpr std::uint32_t cupti_12_8 = 26;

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

  Nanos now() const;  // on the records' clock

  // Throws CuptiUnavailable, saying what the result means for the user.
  void check(CUptiResult result) const;
  std::string result_name(CUptiResult result) const;
};

// The copy that this process has loaded, or else one that fits a driver of this cuDriverGetVersion.
// The driver must be loaded first. Throws CuptiUnavailable.
Cupti load_cupti(int cuda_version);

}  // namespace dispatchprobe::record

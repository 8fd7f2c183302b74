#pragma once

#include <cupti_pmsampling.h>
#include <cupti_profiler_host.h>
#include <cupti_profiler_target.h>
#include <cupti_target.h>

#include "record/cupti.hpp"

#define DISPATCHPROBE_PM_CALLS(CALL)              \
  CALL(cuptiProfilerInitialize)                   \
  CALL(cuptiDeviceGetChipName)                    \
  CALL(cuptiProfilerHostInitialize)               \
  CALL(cuptiProfilerHostDeinitialize)             \
  CALL(cuptiProfilerHostConfigAddMetrics)         \
  CALL(cuptiProfilerHostGetConfigImageSize)       \
  CALL(cuptiProfilerHostGetConfigImage)           \
  CALL(cuptiProfilerHostGetNumOfPasses)           \
  CALL(cuptiProfilerHostEvaluateToGpuValues)      \
  CALL(cuptiPmSamplingGetCounterAvailability)     \
  CALL(cuptiPmSamplingEnable)                     \
  CALL(cuptiPmSamplingDisable)                    \
  CALL(cuptiPmSamplingSetConfig)                  \
  CALL(cuptiPmSamplingStart)                      \
  CALL(cuptiPmSamplingStop)                       \
  CALL(cuptiPmSamplingGetCounterDataSize)         \
  CALL(cuptiPmSamplingCounterDataImageInitialize) \
  CALL(cuptiPmSamplingDecodeData)                 \
  CALL(cuptiPmSamplingGetCounterDataInfo)         \
  CALL(cuptiPmSamplingCounterDataGetSampleInfo)

// The parameters of a call, with their size filled in, and then the named members.
#define DISPATCHPROBE_PM_PARAMETERS(Type, ...) \
  Type { .structSize = Type##_STRUCT_SIZE __VA_OPT__(, ) __VA_ARGS__ }

namespace dispatchprobe::measure {

// CUPTI's functions for PM sampling, found at run time.
struct PmFunctions {
  // Loads and initializes them, once in a process. The driver must have started. Throws CountersRefused.
  explicit PmFunctions(int cuda_version);

  // Throws CountersRefused, saying what the result means for the user.
  void check(CUptiResult result) const;

  record::Cupti cupti;
  bool has_host_library = false;  // libnvperf_host
// NOLINTNEXTLINE(bugprone-macro-parentheses): it declares a member
#define DISPATCHPROBE_DECLARE(name) decltype(&::name) name = nullptr;
  DISPATCHPROBE_PM_CALLS(DISPATCHPROBE_DECLARE)
#undef DISPATCHPROBE_DECLARE
};

[[noreturn]] void refuse_mig();

}  // namespace dispatchprobe::measure

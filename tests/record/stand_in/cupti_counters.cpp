// PM sampling with no GPU: every sample has the same figures. STAND_IN_PM_REFUSAL sets what enabling it returns, and
// STAND_IN_PM_FAULT what goes wrong from the third decoding: "overflow", "error" or "crash".
// STAND_IN_PM_EVALUATION_US is how long a sample takes to evaluate.
#include <cupti_pmsampling.h>
#include <cupti_profiler_host.h>
#include <cupti_profiler_target.h>
#include <cupti_target.h>

#include <algorithm>
#include <chrono>
#include <map>
#include <span>
#include <string>
#include <thread>
#include <utility>

#include "stand_in/system.hpp"

struct CUpti_Profiler_Host_Object {
  std::uint8_t passes = 1;
};

namespace {

// Any other is unknown to this GPU.
const std::map<std::string, double, std::less<>> percentages{{"sm__cycles_active", 80},
                                                             {"sm__warps_active", 20},
                                                             {"dram__throughput", 30},
                                                             {"sm__inst_executed_realtime", 10},
                                                             {"lts__t_sectors", 99}};
constexpr std::string_view needs_second_pass = "lts__t_sectors";

std::string_view base_of(std::string_view metric) { return metric.substr(0, metric.find('.')); }

struct Sampling {
  std::uint64_t interval = 0;
  std::uint64_t capacity = 0;  // of the image
  std::uint64_t first = 0;     // the start of its first sample
  std::uint64_t held = 0;
  std::uint64_t taken = 0;  // those held, and those that did not fit
  std::uint64_t stopped_at = 0;
  int decodings = 0;
  int discards = 0;  // after a few, samples have no times
} sampling;

std::uint64_t wall_clock() {
  return std::chrono::nanoseconds(std::chrono::system_clock::now().time_since_epoch()).count();
}

template <typename Field, typename Value>
CUptiResult answer(Field& field, Value value) {
  field = value;
  return CUPTI_SUCCESS;
}

}  // namespace

extern "C" {

CUptiResult cuptiProfilerInitialize(CUpti_Profiler_Initialize_Params* /*given*/) { return CUPTI_SUCCESS; }

CUptiResult cuptiDeviceGetChipName(CUpti_Device_GetChipName_Params* given) { return answer(given->pChipName, "XX100"); }

CUptiResult cuptiProfilerHostInitialize(CUpti_Profiler_Host_Initialize_Params* given) {
  return answer(given->pHostObject, new CUpti_Profiler_Host_Object);
}

CUptiResult cuptiProfilerHostDeinitialize(CUpti_Profiler_Host_Deinitialize_Params* given) {
  delete given->pHostObject;
  return CUPTI_SUCCESS;
}

CUptiResult cuptiProfilerHostConfigAddMetrics(CUpti_Profiler_Host_ConfigAddMetrics_Params* given) {
  for (const char* metric : std::span(given->ppMetricNames, given->numMetrics)) {
    if (!percentages.contains(base_of(metric))) return CUPTI_ERROR_INVALID_PARAMETER;
    if (base_of(metric) == needs_second_pass) ++given->pHostObject->passes;
  }
  return CUPTI_SUCCESS;
}

CUptiResult cuptiProfilerHostGetConfigImageSize(CUpti_Profiler_Host_GetConfigImageSize_Params* given) {
  return answer(given->configImageSize, 1U);
}

CUptiResult cuptiProfilerHostGetConfigImage(CUpti_Profiler_Host_GetConfigImage_Params* given) {
  return answer(*given->pConfigImage, given->pHostObject->passes);
}

CUptiResult cuptiProfilerHostGetNumOfPasses(CUpti_Profiler_Host_GetNumOfPasses_Params* given) {
  return answer(given->numOfPasses, *given->pConfigImage);
}

CUptiResult cuptiProfilerHostEvaluateToGpuValues(CUpti_Profiler_Host_EvaluateToGpuValues_Params* given) {
  if (const auto cost = dispatchprobe::stand_in::number_in_variable("STAND_IN_PM_EVALUATION_US"))
    std::this_thread::sleep_for(std::chrono::microseconds(*cost));
  for (std::size_t index = 0; index < given->numMetrics; ++index)
    given->pMetricValues[index] = percentages.find(base_of(given->ppMetricNames[index]))->second;
  return given->rangeIndex < sampling.held ? CUPTI_SUCCESS : CUPTI_ERROR_INVALID_PARAMETER;
}

CUptiResult cuptiPmSamplingGetCounterAvailability(CUpti_PmSampling_GetCounterAvailability_Params* given) {
  return answer(given->counterAvailabilityImageSize, 1U);
}

CUptiResult cuptiPmSamplingEnable(CUpti_PmSampling_Enable_Params* /*given*/) {
  sampling.discards = 0;
  return static_cast<CUptiResult>(dispatchprobe::stand_in::number_in_variable("STAND_IN_PM_REFUSAL").value_or(0));
}

CUptiResult cuptiPmSamplingDisable(CUpti_PmSampling_Disable_Params* /*given*/) { return CUPTI_SUCCESS; }

CUptiResult cuptiPmSamplingSetConfig(CUpti_PmSampling_SetConfig_Params* given) {
  sampling.interval = given->samplingInterval;
  return *given->pConfig == 1 ? CUPTI_SUCCESS : CUPTI_ERROR_NOT_SUPPORTED;
}

CUptiResult cuptiPmSamplingStart(CUpti_PmSampling_Start_Params* /*given*/) {
  sampling.stopped_at = 0;
  return answer(sampling.first, wall_clock());
}

CUptiResult cuptiPmSamplingStop(CUpti_PmSampling_Stop_Params* /*given*/) {
  return answer(sampling.stopped_at, wall_clock());
}

CUptiResult cuptiPmSamplingGetCounterDataSize(CUpti_PmSampling_GetCounterDataSize_Params* given) {
  sampling.capacity = given->maxSamples;
  return answer(given->counterDataSize, 1U);
}

CUptiResult cuptiPmSamplingCounterDataImageInitialize(CUpti_PmSampling_CounterDataImage_Initialize_Params* /*given*/) {
  sampling.first += std::exchange(sampling.taken, 0) * sampling.interval;
  return answer(sampling.held, 0U);
}

CUptiResult cuptiPmSamplingDecodeData(CUpti_PmSampling_DecodeData_Params* given) {
  const std::string fault = ++sampling.decodings >= 3 ? dispatchprobe::stand_in::variable("STAND_IN_PM_FAULT") : "";
  if (fault == "overflow" && sampling.decodings == 3) return CUPTI_ERROR_OUT_OF_MEMORY;
  if (fault == "error") return CUPTI_ERROR_UNKNOWN;
  if (fault == "crash") dispatchprobe::stand_in::die_at_once();
  const std::uint64_t until = sampling.stopped_at != 0 ? sampling.stopped_at : wall_clock();
  sampling.taken = (until - sampling.first) / sampling.interval;
  sampling.held = std::min(sampling.capacity, sampling.taken);
  sampling.discards += sampling.taken > sampling.held ? 1 : 0;
  return answer(given->decodeStopReason, sampling.held == sampling.capacity
                                             ? CUPTI_PM_SAMPLING_DECODE_STOP_REASON_COUNTER_DATA_FULL
                                             : CUPTI_PM_SAMPLING_DECODE_STOP_REASON_END_OF_RECORDS);
}

CUptiResult cuptiPmSamplingGetCounterDataInfo(CUpti_PmSampling_GetCounterDataInfo_Params* given) {
  return answer(given->numCompletedSamples, sampling.held);
}

CUptiResult cuptiPmSamplingCounterDataGetSampleInfo(CUpti_PmSampling_CounterData_GetSampleInfo_Params* given) {
  if (sampling.discards > 2) return answer(given->startTimestamp, 0U);
  given->startTimestamp = sampling.first + given->sampleIndex * sampling.interval;
  return answer(given->endTimestamp, given->startTimestamp + sampling.interval);
}
}

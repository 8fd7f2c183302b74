#include "measure/counters/metric_set.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "measure/counters/refusal.hpp"

namespace dispatchprobe::measure {
namespace {

struct MetricChoice {
  Counter counter;
  const char* name;
};

// The most wanted first, and of one counter the first that fits. The "realtime" forms take fewer of the hardware's
// signals, so that all of these fit one pass on an H100.
#define DISPATCHPROBE_SHARE(counter, metric) {Counter::counter, #metric ".avg.pct_of_peak_sustained_elapsed"}
constexpr auto metric_choices = std::to_array<MetricChoice>({
    DISPATCHPROBE_SHARE(sm_active, sm__cycles_active),
    DISPATCHPROBE_SHARE(warps_active, sm__warps_active_realtime),
    DISPATCHPROBE_SHARE(warps_active, sm__warps_active),
    DISPATCHPROBE_SHARE(dram_throughput, dram__throughput),
    DISPATCHPROBE_SHARE(dram_throughput, dramc__throughput),
    DISPATCHPROBE_SHARE(instruction_throughput, sm__inst_executed_realtime),
    DISPATCHPROBE_SHARE(tensor_active, sm__pipe_tensor_cycles_active_realtime),
    DISPATCHPROBE_SHARE(tensor_active, sm__pipe_tensor_cycles_active),
    DISPATCHPROBE_SHARE(pcie_rx, pcie__read_bytes),
    DISPATCHPROBE_SHARE(pcie_tx, pcie__write_bytes),
    DISPATCHPROBE_SHARE(l2_throughput, lts__t_sectors),
    DISPATCHPROBE_SHARE(l1_throughput, l1tex__data_pipe_lsu_wavefronts),
    DISPATCHPROBE_SHARE(fp64_active, sm__pipe_fp64_cycles_active),
    DISPATCHPROBE_SHARE(fp64_active, sm__pipe_shared_cycles_active_realtime),
    DISPATCHPROBE_SHARE(integer_active, sm__inst_executed_pipe_alu_realtime),
    DISPATCHPROBE_SHARE(special_active, sm__inst_executed_pipe_xu_realtime),
    DISPATCHPROBE_SHARE(lanes_active, sm__thread_inst_executed_pred_on_realtime),
});
#undef DISPATCHPROBE_SHARE

}  // namespace

MetricSet::MetricSet(const PmFunctions& pm, std::size_t device) : pm_(pm) {
  auto chip = DISPATCHPROBE_PM_PARAMETERS(CUpti_Device_GetChipName_Params, .deviceIndex = device);
  pm.check(pm.cuptiDeviceGetChipName(&chip));
  chip_ = chip.pChipName;
  auto available = DISPATCHPROBE_PM_PARAMETERS(CUpti_PmSampling_GetCounterAvailability_Params, .deviceIndex = device);
  pm.check(pm.cuptiPmSamplingGetCounterAvailability(&available));
  availability_.resize(available.counterAvailabilityImageSize);
  available.pCounterAvailabilityImage = availability_.data();
  pm.check(pm.cuptiPmSamplingGetCounterAvailability(&available));

  for (const MetricChoice& choice : metric_choices) {
    if (std::ranges::count(counters_, choice.counter) > 0) continue;
    std::vector<const char*> tried = names_;
    tried.push_back(choice.name);
    Schedule fitting = schedule(tried);
    if (fitting.configuration.empty()) continue;
    chosen_ = std::move(fitting);
    names_ = std::move(tried);
    counters_.push_back(choice.counter);
  }
  if (std::ranges::count(counters_, Counter::warps_active) > 0) return;
  throw CountersRefused(CounterLack::library, fmt::format("This CUPTI cannot sample occupancy on a {}. {}", chip_,
                                                          pm.cupti.how_to_replace("a newer")));
}

// A metric cannot be taken out of a host object again, so each try has its own.
MetricSet::Schedule MetricSet::schedule(std::vector<const char*> names) const {
  auto host = DISPATCHPROBE_PM_PARAMETERS(CUpti_Profiler_Host_Initialize_Params,
                                          .profilerType = CUPTI_PROFILER_TYPE_PM_SAMPLING, .pChipName = chip_,
                                          .pCounterAvailabilityImage = availability_.data());
  pm_.check(pm_.cuptiProfilerHostInitialize(&host));
  const auto release = [deinitialize = pm_.cuptiProfilerHostDeinitialize](CUpti_Profiler_Host_Object* object) {
    auto parameters = DISPATCHPROBE_PM_PARAMETERS(CUpti_Profiler_Host_Deinitialize_Params, .pHostObject = object);
    deinitialize(&parameters);
  };
  Schedule tried{{host.pHostObject, release}};

  auto add = DISPATCHPROBE_PM_PARAMETERS(CUpti_Profiler_Host_ConfigAddMetrics_Params, .pHostObject = host.pHostObject,
                                         .ppMetricNames = names.data(), .numMetrics = names.size());
  if (pm_.cuptiProfilerHostConfigAddMetrics(&add) != CUPTI_SUCCESS) return {};
  auto size =
      DISPATCHPROBE_PM_PARAMETERS(CUpti_Profiler_Host_GetConfigImageSize_Params, .pHostObject = host.pHostObject);
  if (pm_.cuptiProfilerHostGetConfigImageSize(&size) != CUPTI_SUCCESS) return {};
  tried.configuration.resize(size.configImageSize);
  auto image =
      DISPATCHPROBE_PM_PARAMETERS(CUpti_Profiler_Host_GetConfigImage_Params, .pHostObject = host.pHostObject,
                                  .configImageSize = size.configImageSize, .pConfigImage = tried.configuration.data());
  pm_.check(pm_.cuptiProfilerHostGetConfigImage(&image));
  auto passes =
      DISPATCHPROBE_PM_PARAMETERS(CUpti_Profiler_Host_GetNumOfPasses_Params, .configImageSize = size.configImageSize,
                                  .pConfigImage = tried.configuration.data());
  pm_.check(pm_.cuptiProfilerHostGetNumOfPasses(&passes));
  return passes.numOfPasses == 1 ? tried : Schedule{};
}

CounterValues MetricSet::evaluate(std::span<const std::uint8_t> image, std::size_t sample) {
  std::array<double, counter_count> percentages{};
  auto parameters = DISPATCHPROBE_PM_PARAMETERS(
      CUpti_Profiler_Host_EvaluateToGpuValues_Params, .pHostObject = chosen_.host.get(),
      .pCounterDataImage = image.data(), .counterDataImageSize = image.size(), .rangeIndex = sample,
      .ppMetricNames = names_.data(), .numMetrics = names_.size(), .pMetricValues = percentages.data());
  pm_.check(pm_.cuptiProfilerHostEvaluateToGpuValues(&parameters));
  CounterValues values;
  for (std::size_t index = 0; index < counters_.size(); ++index) values.set(counters_[index], percentages[index] / 100);
  return values;
}

}  // namespace dispatchprobe::measure

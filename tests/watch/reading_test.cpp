#include "watch/reading.hpp"

#include <gtest/gtest.h>

namespace dispatchprobe::watch {
namespace {

std::string text_for(const GpuSample& gpu, const std::vector<ProcessSample>& processes = {},
                     const MachineSample& machine = {}) {
  return reading_of(gpu, {.machine = machine, .processes = processes}).text;
}

TEST(GpuReading, UtilizationAloneProvesLittle) {
  EXPECT_EQ(text_for({.utilization = 1}), "busy 100%, which only means that some kernel was running");
  EXPECT_EQ(text_for({.utilization = 0.3}), "idle 70%");
}

TEST(GpuReading, CountersTellFullKernelsFromSparseOnes) {
  GpuSample gpu{.utilization = 1, .sm_active = 1, .achieved_occupancy = 0.89};
  EXPECT_EQ(text_for(gpu), "busy 100%, and its SMs are 89% occupied");
  EXPECT_EQ(reading_of(gpu, {}).command, "");
  gpu.achieved_occupancy = 0.03;
  EXPECT_EQ(text_for(gpu), "busy 100%, but its SMs are 3% occupied");
  gpu.sm_active = 0.1;
  EXPECT_EQ(text_for(gpu), "busy 100%, but only 10% of its SMs are active");
}

TEST(GpuReading, AProcessInStandbyIsToBeCaptured) {
  Sample sample{.processes = {{.pid = 411, .gpus = {1}, .in_standby = true}, {.pid = 412, .gpus = {0}}}};
  EXPECT_EQ(reading_of({.utilization = 0.3}, sample).command, "dispatchprobe trace -- PROGRAM");
  sample.processes[1].in_standby = true;
  EXPECT_EQ(reading_of({.utilization = 0.3}, sample).command, "dispatchprobe capture 412");
}

TEST(GpuReading, FewWarpsAreNoFaultWhereAUnitIsWellUsed) {
  EXPECT_EQ(text_for({.utilization = 1, .achieved_occupancy = 0.12, .tensor_active = 0.8}),
            "busy 100%, with its tensor cores 80% active");
  EXPECT_EQ(text_for({.utilization = 1, .achieved_occupancy = 0.12, .dram_throughput = 0.88}),
            "busy 100%, with its DRAM at 88% of its peak");
}

TEST(GpuReading, ThrottlingMattersOnlyToABusyGpu) {
  EXPECT_EQ(text_for({.utilization = 1, .throttled_by = "heat"}), "busy 100%, with its clocks held down by heat");
  EXPECT_EQ(text_for({.utilization = 0.3, .throttled_by = "heat"}), "idle 70%");
}

TEST(GpuReading, AnIdleGpuIsSetBesideWhatItsOwnProcessesDo) {
  const GpuSample gpu{.utilization = 0.3, .process_count = 1};
  ProcessSample process{.pid = 412, .gpus = {0}, .cpu_cores = 1, .busiest_thread = 1, .cpu_wait = 0};
  EXPECT_EQ(text_for(gpu, {process}), "idle 70%, while pid 412 has one thread at 100%");
  process.cpu_wait = 0.4;
  EXPECT_EQ(text_for(gpu, {process}), "idle 70%, while a thread of pid 412 waits for a core 40% of the time");
  process.gpus = {1};
  EXPECT_EQ(text_for(gpu, {process}), "idle 70%");
}

TEST(GpuReading, ThenBesideTheMachine) {
  const GpuSample gpu{.utilization = 0.3, .process_count = 1};
  EXPECT_EQ(text_for(gpu, {}, {.disks = {{"sda", 0.1}, {"sdb", 0.98}}}), "idle 70%, while disk sdb is busy 98%");
  EXPECT_EQ(text_for(gpu, {}, {.cpu = 0.95}), "idle 70%, while the machine's CPU is at 95%");
  EXPECT_EQ(text_for({.utilization = 0, .process_count = 0}, {}, {.cpu = 0.95}),
            "idle 100%, and the driver lists no compute process");
}

TEST(GpuReading, AProcessThatWasNotMeasuredIsNotCalledAsleep) {
  const ProcessSample asleep{.pid = 1, .gpus = {0}, .cpu_cores = 0};
  EXPECT_EQ(text_for({.utilization = 0, .process_count = 1}, {asleep}),
            "idle 100%, while its processes use almost no CPU");
  EXPECT_EQ(text_for({.utilization = 0, .process_count = 2}, {asleep, {.pid = 2, .gpus = {0}}}), "idle 100%");
  EXPECT_EQ(text_for({.utilization = 0, .process_count = 2}, {asleep}), "idle 100%");  // with --pid
}

}  // namespace
}  // namespace dispatchprobe::watch

#include <gtest/gtest.h>

#include "analysis/analyze.hpp"
#include "store/reader.hpp"
#include "support/places.hpp"

namespace dispatchprobe::test {
namespace {

// Of the first finding, once the recording's only reading is this one, which ends with the window.
std::vector<std::string> context_with_reading(const std::string& name, Metric metric, double value, double windows) {
  Trace trace = store::read_recording(fixture("traces/" + name + ".dprobe"));
  const Window window = analysis::analyze(trace).windows.at(0);
  const auto length = static_cast<Nanos>(windows * static_cast<double>(window.end_ns - window.start_ns));
  trace.readings = {{.start = window.end_ns - length, .end = window.end_ns, .value = value, .metric = metric}};
  return analysis::analyze(trace).findings.at(0).context;
}

TEST(SystemContext, OfStartUpIsNotBlamedOnAShortWindow) {
  EXPECT_EQ(context_with_reading("reset", Metric::process_cpu_wait, 0.6, 1).size(), 1);
  EXPECT_EQ(context_with_reading("reset", Metric::process_cpu_wait, 0.6, 50).size(), 0);
}

TEST(SystemContext, OfOtherProcessesDiskExplainsAStallButNoLaunch) {
  EXPECT_EQ(context_with_reading("host-stall", Metric::machine_disk_read, 200 * mebibyte, 1).size(), 1);
  EXPECT_EQ(context_with_reading("reset", Metric::machine_disk_read, 200 * mebibyte, 1).size(), 0);
}

}  // namespace
}  // namespace dispatchprobe::test

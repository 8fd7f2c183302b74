#include <fmt/core.h>
#include <gtest/gtest.h>

#include "samples.hpp"

namespace dispatchprobe::test {
namespace {

TEST(KinetoPython, CallsTakeTheUsersFunctionAndTheBackwardThreadItsCallers) {
  std::string events;
  const auto add = [&](std::string_view category, std::string_view name, int thread, int start, int length) {
    events += fmt::format(R"({}{{"ph":"X","cat":"{}","name":"{}","pid":1,"tid":{},"ts":{},"dur":{}}})",
                          events.empty() ? "" : ",", category, name, thread, start, length);
  };
  add("python_function", "<built-in method item of Tensor object at 0x7f>", 1, 110, 30);
  add("python_function", "train.py(3): main", 1, 100, 9000);
  add("python_function", "nn.Module: Net_0", 1, 190, 300);
  add("python_function", "models/net.py(20): step", 1, 200, 200);
  add("python_function", "torch/_tensor.py(570): backward", 1, 210, 100);
  add("python_function", "data.py(8): load", 1, 1000, 5000);
  add("cuda_runtime", "cudaStreamSynchronize", 1, 120, 10);
  add("cuda_runtime", "cudaLaunchKernel", 2, 250, 10);
  add("cuda_runtime", "cudaLaunchKernel", 1, 9500, 10);
  const Trace trace = import_bytes(R"({"schemaVersion":1,"traceEvents":[)" + events + "]}");

  const auto site = [&](Index stack) {
    const Frame& frame = trace.stacks.at(stack).at(0);
    return fmt::format("{} {}:{} {}", trace.names[frame.function], trace.names[frame.file], frame.line,
                       trace.names[frame.callee]);
  };
  EXPECT_EQ(site(trace.calls.at(0).stack), "main train.py:3 item");
  EXPECT_EQ(site(trace.calls.at(1).stack), "step models/net.py:20 torch.backward");
  EXPECT_EQ(trace.calls.at(2).stack, no_index);
  EXPECT_EQ(site(trace.host_samples.at(trace.host_samples.size() / 2).stack), "load data.py:8 ");
}

}  // namespace
}  // namespace dispatchprobe::test

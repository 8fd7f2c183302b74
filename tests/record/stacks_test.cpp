#include <algorithm>

#include "base/symbol_names.hpp"
#include "record/tracer_frames.hpp"
#include "record/tracing.hpp"
#include "support/places.hpp"
#include "tracing/own_code.hpp"

namespace dispatchprobe::test {
namespace {

using Stacks = Tracing;

std::uint32_t program_line_marked(std::string_view mark) {
  const std::string source = read_file(source_root() / "tests/record/stand_in/program.cpp");
  return 1 + static_cast<std::uint32_t>(std::ranges::count(source.substr(0, source.find(mark)), '\n'));
}

std::string first_own_function(const std::vector<std::string>& functions) {
  std::vector<FrameRecord> frames{{.module = "/cuda/libcuda.so.1"}};
  for (const std::string& function : functions) frames.push_back({.function = function, .module = "/app"});
  tracing::start_at_own_code(frames);
  return frames.front().function;
}

TEST_F(Stacks, OfALaunchStartAtItsLineEvenInlined) {
  const Trace trace = trace_steps("init launch=3", {"--stacks"});
  const Stack& stack = trace.stacks.at(trace.calls.at(0).stack);
  ASSERT_GE(stack.size(), 3);
  // Windows is not asked for inlined functions.
  if (!on_windows) {
    EXPECT_EQ(bare_function_name(trace.names[stack[0].function]), "launch_one");
  }
  EXPECT_TRUE(trace.names[stack[0].file].ends_with("stand_in/program.cpp"));
  EXPECT_EQ(stack[0].line, program_line_marked(on_windows ? "launch_one();" : "// the launching line"));
  EXPECT_EQ(bare_function_name(trace.names[stack[on_windows ? 0 : 1].function]), "launch");
  EXPECT_EQ(trace.calls.at(2).stack, trace.calls[0].stack);
  EXPECT_EQ(trace.overheads.size(), 3);
}

// The program fails if a wait of its is cut short.
TEST_F(Stacks, AreSampledInWaitsWithoutEndingThem) {
  const Trace trace =
      trace_steps(on_windows ? "init launch=1 sleep=800" : "init launch=1 sleep=400 epoll=400 launch=1", {"--stacks"});
  if (warns(trace, "could not be sampled")) GTEST_SKIP() << trace.warnings.front();
  std::map<std::string_view, std::uint32_t> lines;
  for (const HostSample& sample : trace.host_samples) {
    const Frame& frame = trace.stacks[sample.stack].at(0);
    const std::string_view function = bare_function_name(trace.names[frame.function]);
    lines[function] = frame.line;
    const auto is_main = [&](const Frame& caller) { return trace.names[caller.function] == "main"; };
    if (function == "await_request") {
      ASSERT_TRUE(std::ranges::any_of(trace.stacks[sample.stack], is_main));
    }
  }
  EXPECT_EQ(lines["fetch_batch"], program_line_marked(on_windows ? "line on Windows" : "line elsewhere"));
  EXPECT_EQ(lines.contains("await_request"), !on_windows);
}

TEST(OwnCode, BeginsPastTheRuntimeAndTheKernelsStubs) {
  EXPECT_EQ(first_own_function({"", "cudaMemcpy", "upload()", "main"}), "upload()");
  EXPECT_EQ(first_own_function({"cudaLaunchKernel", "__device_stub__Z4stepPf(float*)", "step(float*)", "main"}),
            "main");
  EXPECT_EQ(first_own_function({"cudaLaunchKernel", "__device_stub__Z4stepPf(float*)", "step_all()"}), "step_all()");
  EXPECT_EQ(first_own_function({"cudaLaunchKernel", "__device_stub__step(float*)", "main"}), "main");
  EXPECT_EQ(first_own_function({"cudaFree", "cudaHelper()", "main"}), "cudaHelper()");
}

TEST(OwnCode, IsNeverTheTracers) {
  std::vector<FrameRecord> frames{{.function = "malloc", .module = "/lib/liballocator.so"},
                                  {.function = "lend", .module = "/opt/libdispatchprobe_inject.so"},
                                  {.module = "/cuda/libcupti.so.13"},
                                  {.function = "main", .module = "/app"}};
  record::drop_tracer_frames(frames);
  EXPECT_EQ(frames.front().function, "main");
}

TEST(OwnCode, BeginsPastASanitizer) {
  for (const char* spelling :
       {"__interceptor_backtrace", "___interceptor_backtrace", "__interceptor_trampoline_read"}) {
    EXPECT_EQ(first_own_function({spelling, "cudaMemcpy", "upload()"}), "upload()") << spelling;
  }
  for (const char* runtime : {"/lib/libasan.so.8", "/lib/libtsan.so.2", "/lib/libclang_rt.asan-x86_64.so"}) {
    std::vector<FrameRecord> frames{{.function = "backtrace", .module = runtime},
                                    {.function = "main", .module = "/app"}};
    tracing::start_at_own_code(frames);
    EXPECT_EQ(frames.front().function, "main") << runtime;
  }
}

TEST(BareFunctionName, DropsTypesAndArguments) {
  EXPECT_EQ(bare_function_name("void app::step<float, 3>(float*)"), "app::step");
  EXPECT_EQ(bare_function_name("std::vector<int> (anonymous namespace)::load(int)"), "load");
  EXPECT_EQ(bare_function_name("Reader::operator()(int) const"), "Reader::operator()");
  EXPECT_EQ(bare_function_name("Queue<int>::push(int const&) const"), "Queue<int>::push");
  EXPECT_EQ(bare_function_name("main"), "main");
}

}  // namespace
}  // namespace dispatchprobe::test

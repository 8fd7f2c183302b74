#include <gmock/gmock.h>

#include <nlohmann/json.hpp>

#include "base/text.hpp"
#include "platform/system.hpp"
#include "record/tracing.hpp"
#include "support/places.hpp"

// Real interpreters, calling the stand-in driver through ctypes. scripts/python-check runs these with each release.
namespace dispatchprobe::test {
namespace {

// An installed package with PyTorch's habits: wrappers around its functions, and a native thread for backward().
constexpr std::string_view made_up_torch = R"(
import ctypes, functools, time
cuda, libc = ctypes.CDLL("libcuda.so.1"), ctypes.CDLL(None)
cuda.cuInit(0)
def on_native_thread(function):
    thread = ctypes.c_ulong()
    libc.pthread_create(ctypes.byref(thread), None, function, ctypes.c_void_p(1000))
    return thread
def _wrapped(function):
    def wrapper(*arguments):
        return function(*arguments)
    return wrapper
@_wrapped
def relu():
    cuda.stand_in_launch(1000)
def save():
    time.sleep(0.05)
hook = ctypes.CFUNCTYPE(None, ctypes.c_void_p)(lambda _: relu())
from torch.autograd import backward
)";
constexpr std::string_view made_up_autograd = R"(
import torch
def backward(work=torch.cuda.stand_in_launch):
    torch.cuda.stand_in_launch(1000)
    torch.libc.pthread_join(torch.on_native_thread(work), None)
)";

std::vector<std::string> interpreters() {
  const std::string list = platform::environment_variable("DISPATCHPROBE_PYTHONS").value_or("python3");
  const std::vector<std::string_view> names = split_list(list, ':');
  return {names.begin(), names.end()};
}

class PythonProgram : public Tracing, public testing::WithParamInterface<std::string> {
 protected:
  void SetUp() override {
    if (GetParam() == "none") GTEST_SKIP() << "DISPATCHPROBE_PYTHONS names no interpreter";
    std::filesystem::create_directories(packages / "torch/autograd");
    write_file(packages / "torch/__init__.py", made_up_torch);
    write_file(packages / "torch/autograd/__init__.py", made_up_autograd);
    environment["PYTHONPATH"] = packages.string();
  }

  Trace trace_script(const std::string& text, const Words& options = {}) {
    write_file(script, text);
    outcome = trace_command(options, {GetParam(), script.string()});
    EXPECT_EQ(outcome.status, 0) << outcome;
    return store::read_recording(recording);
  }

  // "function:line source", of the innermost frame that is the user's.
  static std::string line_of(const Trace& trace, Index stack) {
    if (stack == no_index) return "none";
    const Frame& frame = *site_frame(trace.stacks[stack]);
    return trace.names[frame.function] + ":" + std::to_string(frame.line) + " " + trace.names[frame.source];
  }

  static Words launch_lines(const Trace& trace) {
    Words lines;
    for (const Call& call : trace.calls) {
      if (call.kind == CallKind::launch) lines.push_back(line_of(trace, call.stack));
    }
    return lines;
  }

  nlohmann::json finding(std::string_view code) const {
    const auto report = nlohmann::json::parse(run_product({"analyze", recording.string(), "--format", "json"}).output);
    for (const auto& each : report["findings"]) {
      if (each["code"] == code) return each;
    }
    ADD_FAILURE() << report["findings"];
    return {};
  }

  std::filesystem::path packages = folder.path() / "site-packages";
  std::filesystem::path script = folder.path() / "train.py";
  Outcome outcome;
};

TEST_P(PythonProgram, CallsHaveTheUsersInnermostLineAndWhatItCalled) {
  script = folder.path() / "übung-学习.py";
  const Trace trace = trace_script(R"(import torch
def schätze():
    torch.relu()  # first
def steps():
    for _ in range(2):
        yield schätze()
list(steps())
)" + std::string(300, '\n') + "torch.relu(\n)\ntorch.cuda.stand_in_synchronize()\n");
  EXPECT_EQ(launch_lines(trace),
            (Words{"schätze:3 torch.relu()  # first", "schätze:3 torch.relu()  # first", "<module>:308 torch.relu("}));
  const auto launch = std::ranges::find(trace.calls, CallKind::launch, &Call::kind);
  const Stack& stack = trace.stacks.at(launch->stack);
  ASSERT_EQ(stack.size(), 3);
  EXPECT_EQ(trace.names[stack[0].file], script.string());
  EXPECT_THAT(trace.names[stack[0].callee], testing::AnyOf("torch.relu", "torch.wrapper"));  // 3.10 hides less
  EXPECT_EQ(std::tuple(trace.names[stack[1].function], stack[1].line, stack[2].line), std::tuple("steps", 6U, 7U));
  const auto sync = std::ranges::find(trace.calls, CallKind::stream_sync, &Call::kind);
  EXPECT_EQ(line_of(trace, sync->stack), "<module>:310 torch.cuda.stand_in_synchronize()");
  EXPECT_THAT(trace.warnings, testing::IsEmpty());
}

// A busy machine may keep the loop from ever looking steady, so it runs until it has had ample time.
TEST_P(PythonProgram, ALongLoopHasAStretchWithNoGpuRecordsAndKeepsItsCount) {
  if (GetParam() != interpreters().back()) GTEST_SKIP() << "one interpreter is enough";
  const std::string loop = R"(import time, torch
count, end = 0, time.monotonic() + 3
while time.monotonic() < end:
    torch.relu()
    sum(range(2000))
    count += 1
torch.cuda.stand_in_synchronize()
print(count)
)";
  const auto stretches = [](const Trace& trace) {
    return std::ranges::count(trace.overheads, OverheadKind::unrecorded, &Overhead::kind);
  };
  const Trace trace = trace_script(loop);
  EXPECT_EQ(stretches(trace), 1);
  EXPECT_THAT(trace.warnings, testing::IsEmpty());
  const auto report = nlohmann::json::parse(run_product({"analyze", recording.string(), "--format", "json"}).output);
  EXPECT_EQ(report["totals"]["kernels"], std::stoll(outcome.output));
  EXPECT_EQ(report["totals"]["complete"], true);
  EXPECT_LT(std::ssize(trace.operations), std::stoll(outcome.output));
  EXPECT_THAT(run_product({"export", recording.string(), "--to", "perfetto"}).output,
              testing::HasSubstr(R"("name":"unrecorded")"));

  const Trace whole = trace_script(loop, {"--every-step"});
  EXPECT_EQ(stretches(whole), 0);
  EXPECT_EQ(std::ssize(whole.operations), std::stoll(outcome.output));

  const std::string paced = R"(import time, torch
for frame in range(80):
    time.sleep(0.015)
    for layer in range(100):
        torch.relu()
)";
  EXPECT_EQ(stretches(trace_script(paced)), 0) << "a program that waits for input keeps all of its steps";
}

TEST_P(PythonProgram, BackwardThreadTakesTheLineThatCalledBackward) {
  const Trace trace = trace_script(R"(import ctypes, threading, torch
torch.backward()
torch.backward(torch.hook)
@ctypes.CFUNCTYPE(None, ctypes.c_void_p)
def own_hook(_):
    torch.relu()
torch.backward(own_hook)
def trainer():
    torch.backward()
thread = threading.Thread(target=trainer)
thread.start()
thread.join()
)");
  EXPECT_EQ(
      launch_lines(trace),
      (Words{"<module>:2 torch.backward()", "<module>:2 torch.backward()", "<module>:3 torch.backward(torch.hook)",
             "<module>:3 torch.backward(torch.hook)", "<module>:7 torch.backward(own_hook)", "own_hook:6 torch.relu()",
             "trainer:9 torch.backward()", "trainer:9 torch.backward()"}));
}

TEST_P(PythonProgram, WorkersTakeTheLineOfAThreadThatNeverLaunches) {
  trace_script(R"(import time, torch
for _ in range(8):
    torch.libc.pthread_join(torch.on_native_thread(torch.cuda.stand_in_launch), None)
    time.sleep(0.03)
)");
  const Trace trace = store::read_recording(recording);
  EXPECT_THAT(launch_lines(trace),
              testing::AllOf(testing::SizeIs(8), testing::Each(testing::StartsWith("<module>:3"))));
  EXPECT_TRUE(std::ranges::any_of(trace.host_samples, [&](const HostSample& sample) {
    return sample.drives && line_of(trace, sample.stack) == "<module>:4 time.sleep(0.03)";
  }));
}

TEST_P(PythonProgram, StallNamesTheLineThatTheHostWasAtInEveryOutput) {
  trace_script(R"py(import torch
def load():
    return sum(range(3_000_000))  # <b>`*|
for _ in range(10):
    load()
    torch.cuda.stand_in_launch(10_000_000)
)py");
  std::filesystem::remove(script);
  const std::string source = "return sum(range(3_000_000))  # <b>`*|";
  const nlohmann::json stall = finding("host-stall");
  const nlohmann::json& site = stall.at("sites").at(0);
  EXPECT_EQ(std::tuple(site["function"], site["file"], site["line"], site["source"]),
            std::tuple("load", script.string(), 3, source));
  EXPECT_THAT(stall["summary"].get<std::string>(), testing::HasSubstr(" at load (train.py:3)"));

  const auto printed = [&](Words words) {
    words.insert(words.begin() + 1, recording.string());
    return run_product(words).output;
  };
  EXPECT_THAT(printed({"analyze", "--details"}), testing::HasSubstr("\n    " + source + "\n"));
  EXPECT_THAT(printed({"analyze", "--details", "--format", "markdown"}),
              testing::ContainsRegex("```text\n *return sum"));
  EXPECT_THAT(printed({"export", "--to", "folded", "--weight", "samples", "-o", "/dev/stdout"}),
              testing::HasSubstr("<module> (train.py:5);load (train.py:3)"));
  const std::filesystem::path page = folder.path() / "page.html";
  printed({"analyze", "--html", page.string()});
  EXPECT_THAT(read_file(page),
              testing::AllOf(testing::HasSubstr("sum(range(3_000_000))"), testing::Not(testing::HasSubstr("# <b>"))));
}

TEST_P(PythonProgram, SleepInALibraryIsSampledAtItsCaller) {
  const Trace trace = trace_script("import torch\ntorch.relu()\ntorch.save()\ntorch.relu()\n");
  EXPECT_TRUE(std::ranges::any_of(trace.host_samples, [&](const HostSample& sample) {
    return line_of(trace, sample.stack) == "<module>:3 torch.save()" &&
           trace.names[trace.stacks[sample.stack][0].callee] == "torch.save";
  }));
}

// Each code object is freed before the next is made, so they share addresses.
TEST_P(PythonProgram, CodeThatComesAndGoesKeepsItsOwnLines) {
  const Trace trace = trace_script(R"py(import torch
for line in range(200):
    exec(compile("\n" * line + "torch.relu()", "/absent/made.py", "exec"))
)py");
  const Words lines = launch_lines(trace);
  ASSERT_EQ(lines.size(), 200);
  for (std::size_t at = 0; at < lines.size(); ++at) EXPECT_EQ(lines[at], "<module>:" + std::to_string(at + 1) + " ");
}

TEST_P(PythonProgram, SurvivesThreadsThatComeGoRecurseAndOutliveTheInterpreter) {
  const Trace trace = trace_script(R"(import os, threading, time, torch
def deep(depth):
    return deep(depth - 1) if depth else torch.relu()
def for_ever():
    while True:
        deep(3)
        time.sleep(0.0001)
threading.Thread(target=for_ever, daemon=True).start()
for round in range(40):
    threads = [threading.Thread(target=deep, args=(round * 20,)) for _ in range(4)]
    [thread.start() for thread in threads]
    [thread.join() for thread in threads]
print("ended")
)");
  EXPECT_THAT(outcome.output, testing::StartsWith("ended\n"));
  EXPECT_THAT(launch_lines(trace), testing::Contains(testing::StartsWith("deep:3")).Times(testing::Ge(160)));
}

TEST_P(PythonProgram, NativeStacksComeAfterThePythonLine) {
  const Trace trace = trace_script("import torch\ntorch.relu()\n", {"--stacks"});
  EXPECT_EQ(launch_lines(trace), Words{"<module>:2 torch.relu()"});
  const Stack& stack = trace.stacks.at(std::ranges::find(trace.calls, CallKind::launch, &Call::kind)->stack);
  EXPECT_FALSE(stack.front().python);
}

TEST_P(PythonProgram, CanKeepItsSourceOutOfTheRecording) {
  const Trace trace = trace_script("import torch\ntorch.relu()\n", {"--no-python-lines"});
  EXPECT_EQ(launch_lines(trace), Words{"none"});
  EXPECT_THAT(trace.stacks, testing::IsEmpty());
}

INSTANTIATE_TEST_SUITE_P(Python, PythonProgram, testing::ValuesIn(interpreters()));

TEST_F(Tracing, PythonWithoutTheGilGetsNoLinesAndOneSentence) {
  const auto interpreter = platform::environment_variable("DISPATCHPROBE_FREE_THREADED_PYTHON");
  if (!interpreter) GTEST_SKIP() << "scripts/python-check provides the interpreter";
  const Outcome outcome = trace_command(
      {}, {*interpreter, "-c", "import ctypes; c = ctypes.CDLL('libcuda.so.1'); c.cuInit(0); c.stand_in_launch(1000)"});
  ASSERT_EQ(outcome.status, 0) << outcome;
  const Trace trace = store::read_recording(recording);
  EXPECT_EQ(trace.operations.size(), 1);
  EXPECT_THAT(trace.stacks, testing::IsEmpty());
  EXPECT_THAT(trace.warnings, testing::ElementsAre(testing::HasSubstr("not recorded for free-threaded Python 3.")));
}

}  // namespace
}  // namespace dispatchprobe::test

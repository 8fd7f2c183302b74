#include "platform/shared_library.hpp"
#include "record/tracing.hpp"
#include "support/places.hpp"

namespace dispatchprobe::test {
namespace {

using Fault = Tracing;
using Program = Tracing;

TEST_F(Program, ThatNeverUsedCudaIsReportedAsSuch) { EXPECT_TRUE(warns(trace_steps("push=a pop"), "never used CUDA")); }

TEST_F(Program, GetsItsArgumentsAsTheyWere) {
  const Words texts{"", "a b", R"(say "hi")", R"(C:\a b\)", R"(\\")", "*", "%PATH% & ^", "naïve 試験"};
  Words command{tracing_program().string()};
  std::string expected;
  for (const std::string& text : texts) {
    command.push_back("say=" + text);
    expected += "[" + text + "]";
  }
  command.emplace_back("exit=7");
  const Outcome outcome = trace_command({}, command);
  EXPECT_EQ(std::tie(outcome.status, outcome.output), std::tuple(7, expected));
}

TEST_F(Fault, KillKeepsWhatWasDelivered) {
  const Trace trace = trace_steps("init launch=50 sleep=1000 kill", {}, 137);
  EXPECT_EQ(trace.operations.size(), 50);
  EXPECT_FALSE(trace.complete);
}

TEST_F(Fault, MissingCuptiSaysHowToPointAtIt) {
  environment[record::cupti_variable] = folder.path().string();
  EXPECT_TRUE(warns(trace_steps("init launch=1 exit=6", {}, 6), "which DISPATCHPROBE_CUPTI names"));
}

TEST_F(Fault, WrongLibraryIsNotTakenForCupti) {
  environment[record::cupti_variable] =
      (product_path().parent_path() / "stand-in-nvml" / platform::nvml_library_name()).string();
  EXPECT_TRUE(warns(trace_steps("init"), "it lacks cuptiGetVersion"));
}

TEST_F(Fault, MismatchedCuptiIsNamed) {
  environment["STAND_IN_CUPTI_ERROR"] = "15";
  EXPECT_TRUE(warns(trace_steps("init launch=1"), "It may not fit this driver"));
  environment["STAND_IN_CUPTI_VERSION"] = "140000";
  EXPECT_TRUE(warns(trace_steps("init launch=1"), "is too new for this driver"));
}

TEST_F(Fault, ProgramsOwnCuptiIsPreferred) {
  environment[record::cupti_variable] = folder.path().string();
  EXPECT_EQ(trace_steps("'load=" + stand_in_cupti_file().string() + "' init launch=1").operations.size(), 1);
}

TEST_F(Fault, CuptiIsFoundInAFolderOrAToolkit) {
  environment[record::cupti_variable] = stand_in_cupti_file().parent_path().string();
  EXPECT_EQ(trace_steps("init launch=1").operations.size(), 1);
  environment[record::cupti_variable] = "";
  environment["CUDA_HOME"] = (tracing_stand_ins() / "toolkit").string();
  EXPECT_EQ(trace_steps("init launch=2").operations.size(), 2);
}

TEST_F(Fault, EarlierProfilerIsNamed) {
  const Trace trace = trace_steps("'load=" + stand_in_cupti_file().string() + "' rival-subscribes init launch=1");
  EXPECT_TRUE(warns(trace, "is using CUPTI, which serves one at a time"));
}

TEST_F(Fault, LaterProfilerIsNoticed) {
  const Trace trace = trace_steps("init launch=3 rival-takes-buffers launch=4");
  EXPECT_TRUE(warns(trace, "took CUPTI over"));
  EXPECT_EQ(trace.operations.size(), 3);
  EXPECT_FALSE(trace.complete);
}

TEST_F(Fault, CuptisOwnFailureIsPassedOn) {
  const Trace trace = trace_steps("init launch=3 fatal launch=4");
  EXPECT_TRUE(warns(trace, "no room on the device"));
  EXPECT_EQ(trace.warnings.size(), 1);
  EXPECT_FALSE(trace.complete);
}

}  // namespace
}  // namespace dispatchprobe::test

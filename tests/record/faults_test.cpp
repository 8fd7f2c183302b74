#include "platform/traced_program.hpp"
#include "record/tracing.hpp"
#include "support/places.hpp"

namespace dispatchprobe::test {
namespace {

using Fault = Tracing;
using Program = Tracing;

TEST_F(Program, KeepsItsStreamsArgumentsAndStatus) {
  const Outcome outcome = run_program(
      {.program = "sh",
       .arguments = {
           "-c",
           R"(echo in | "$0" trace --report "$1" -- sh -c 'cat; echo "$@" >&2; exit 7' - --stacks '' -- '[a,b]' -o)",
           product_path().string(), (folder.path() / "report").string()}});
  EXPECT_EQ(std::tie(outcome.status, outcome.output, outcome.errors), std::tuple(7, "in\n", "--stacks  -- [a,b] -o\n"));
}

TEST_F(Program, GetsSignalsThatAreSentToTheTracer) {
  const Outcome outcome =
      trace_script(R"(trap 'exit 9' TERM; tracer=$PPID; (kill $tracer) & for i in $(seq 200); do sleep 0.05; done)");
  EXPECT_EQ(outcome.status, 9);
}

TEST_F(Program, StartsWithOurSignalsAndDescriptors) {
  for (const std::string script : {"exec grep -E '^Sig(Blk|Ign)' /proc/self/status", "exec ls /proc/self/fd"}) {
    EXPECT_EQ(trace_script(script).output, run_program({.program = "sh", .arguments = {"-c", script}}).output);
  }
}

TEST_F(Program, ThatNeverUsedCudaIsReportedAsSuch) { EXPECT_TRUE(warns(trace_steps("push=a pop"), "never used CUDA")); }

TEST_F(Program, SeesOnlyTheTwoEntryPoints) {
  const auto library = product_path().parent_path() / platform::injected_library_name();
  const Outcome symbols = run_program({.program = "nm", .arguments = {"-D", "--defined-only", "-j", library.string()}});
  EXPECT_EQ(symbols.output, "InitializeInjection\nInitializeInjectionNvtx2\n");
  const std::string headers = run_program({.program = "objdump", .arguments = {"-p", library.string()}}).output;
  EXPECT_NE(headers.find("libc.so"), std::string::npos);
  for (const char* name : {"libfmt", "libzstd", "libdw", "libcu"})
    EXPECT_EQ(headers.find(name), std::string::npos) << name;
}

TEST_F(Program, ThatClosesOurFileIsStillRecorded) {
  EXPECT_EQ(trace_steps("init launch=1 close-files launch=2").operations.size(), 3);
}

TEST_F(Fault, KillKeepsWhatWasDelivered) {
  const Trace trace = trace_steps("init launch=50 sleep=1000 kill", {}, 137);
  EXPECT_EQ(trace.operations.size(), 50);
  EXPECT_FALSE(trace.complete);
}

TEST_F(Fault, KillingTheTracerLeavesPartsThatCanBeRead) {
  environment["TMPDIR"] = folder.path().string();
  EXPECT_EQ(trace_script(R"("$0" init launch=50; kill -9 $PPID)").status, 137);
  const Outcome outcome = run_program(
      {.program = "sh",
       .arguments = {"-c", R"("$0" analyze --format json "$1".parts-*)", product_path().string(), recording.string()}});
  EXPECT_NE(outcome.output.find("\"kernels\": 50,"), std::string::npos) << outcome;
}

TEST_F(Fault, FullDiskLetsTheProgramRunOn) {
  const Trace trace =
      trace_steps("init launch=5 sleep=500 file-limit=4096 launch=20000 sleep=300 launch=5 exit=6", {}, 6);
  EXPECT_TRUE(warns(trace, "Recording stopped, and the program ran on: cannot write"));
  EXPECT_GE(trace.operations.size(), 5);
  EXPECT_FALSE(trace.complete);
}

TEST_F(Fault, RecordingThatCannotBeSavedIsStillReported) {
  for (const std::string device : {"/dev/null", "/dev/full"}) {
    recording = device;
    const Outcome outcome = trace_script(R"("$0" init launch=5)", {"--format", "json"});
    EXPECT_NE(outcome.errors.find("\"kernels\": 5,"), std::string::npos) << outcome;
    EXPECT_EQ(outcome.errors.find("The recording was not saved") != std::string::npos, device == "/dev/full");
  }
}

TEST_F(Fault, MissingCuptiSaysHowToPointAtIt) {
  environment[record::cupti_variable] = folder.path().string();
  EXPECT_TRUE(warns(trace_steps("init launch=1 exit=6", {}, 6), "which DISPATCHPROBE_CUPTI names"));
}

TEST_F(Fault, WrongLibraryIsNotTakenForCupti) {
  environment[record::cupti_variable] = (tracing_stand_ins() / "driver/libnvidia-ml.so.1").string();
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
  EXPECT_EQ(trace_steps("load='" + stand_in_cupti_file().string() + "' init launch=1").operations.size(), 1);
}

TEST_F(Fault, CuptiIsFoundInAFolderOrAToolkit) {
  environment[record::cupti_variable] = stand_in_cupti_file().parent_path().string();
  EXPECT_EQ(trace_steps("init launch=1").operations.size(), 1);
  environment[record::cupti_variable] = "";
  environment["CUDA_HOME"] = (tracing_stand_ins() / "toolkit").string();
  EXPECT_EQ(trace_steps("init launch=2").operations.size(), 2);
}

TEST_F(Fault, EarlierProfilerIsNamed) {
  const Trace trace = trace_steps("load='" + stand_in_cupti_file().string() + "' rival-subscribes init launch=1");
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
  EXPECT_EQ(trace.warnings.size(), 2);  // the other is the reader's, that records are missing
  EXPECT_FALSE(trace.complete);
}

TEST_F(Fault, DroppedRecordsAreCounted) { EXPECT_EQ(trace_steps("init launch=1 drop=12").skipped_records, 12); }

}  // namespace
}  // namespace dispatchprobe::test

// What needs a shell, signals, fork or the limits of a POSIX system.
#include "platform/traced_program.hpp"
#include "record/tracing.hpp"
#include "support/places.hpp"

namespace dispatchprobe::test {
namespace {

class PosixProgram : public Tracing {
 protected:
  // In the script, $0 is the stand-in program and $1 the folder.
  Outcome trace_script(const std::string& script, const Words& options = {}) const {
    return trace_command(options, {"sh", "-c", script, tracing_program().string(), folder.path().string()});
  }
};
using PosixCapture = PosixProgram;
using PosixFault = PosixProgram;
using PosixStacks = PosixProgram;

TEST_F(PosixProgram, KeepsItsStreamsArgumentsAndStatus) {
  const Outcome outcome = run_program(
      {.program = "sh",
       .arguments = {
           "-c",
           R"(echo in | "$0" trace --report "$1" -- sh -c 'cat; echo "$@" >&2; exit 7' - --stacks '' -- '[a,b]' -o)",
           product_path().string(), (folder.path() / "report").string()}});
  EXPECT_EQ(std::tie(outcome.status, outcome.output, outcome.errors), std::tuple(7, "in\n", "--stacks  -- [a,b] -o\n"));
}

TEST_F(PosixProgram, GetsSignalsThatAreSentToTheTracer) {
  const std::string script =
      R"(trap 'exit 9' $SIGNAL; tracer=$PPID; (kill -$SIGNAL $tracer) & for i in $(seq 200); do sleep 0.05; done)";
  for (const char* signal : {"TERM", "XCPU", "ABRT", "WINCH", "40"}) {
    environment["SIGNAL"] = signal;
    EXPECT_EQ(trace_script(script).status, 9) << signal;
  }
}

TEST_F(PosixProgram, StartsWithOurSignalsAndDescriptors) {
  for (const std::string script : {"exec grep -E '^Sig(Blk|Ign)' /proc/self/status", "exec ls /proc/self/fd"}) {
    EXPECT_EQ(trace_script(script).output, run_program({.program = "sh", .arguments = {"-c", script}}).output);
  }
}

TEST_F(PosixProgram, SeesOnlyTheEntryPoints) {
  const auto library = product_path().parent_path() / platform::injected_library_name();
  const Outcome symbols = run_program({.program = "nm", .arguments = {"-D", "--defined-only", "-j", library.string()}});
  EXPECT_EQ(symbols.output, "InitializeInjection\nInitializeInjectionNvtx2\nInitializeInjectionNvtxExtension\n");
  const std::string headers = run_program({.program = "objdump", .arguments = {"-p", library.string()}}).output;
  EXPECT_NE(headers.find("libc.so"), std::string::npos);
  for (const char* name : {"libfmt", "libzstd", "libdw", "libcu"})
    EXPECT_EQ(headers.find(name), std::string::npos) << name;
}

TEST_F(PosixProgram, ThatClosesOurFileIsStillRecorded) {
  EXPECT_EQ(trace_steps("init launch=1 close-files launch=2").operations.size(), 3);
}

TEST_F(PosixFault, KillingTheTracerLeavesPartsThatCanBeRead) {
  environment["TMPDIR"] = folder.path().string();
  EXPECT_EQ(trace_script(R"("$0" init launch=50; kill -9 $PPID)").status, 137);
  const Outcome outcome = run_program(
      {.program = "sh",
       .arguments = {"-c", R"("$0" analyze --format json "$1".parts-*)", product_path().string(), recording.string()}});
  EXPECT_NE(outcome.output.find("\"kernels\": 50,"), std::string::npos) << outcome;
}

TEST_F(PosixFault, FullDiskLetsTheProgramRunOn) {
  const Trace trace =
      trace_steps("init launch=5 sleep=500 file-limit=4096 launch=20000 sleep=300 launch=5 exit=6", {}, 6);
  EXPECT_TRUE(warns(trace, "Recording stopped, and the program ran on: cannot write"));
  EXPECT_GE(trace.operations.size(), 5);
  EXPECT_FALSE(trace.complete);
}

TEST_F(PosixFault, RecordingThatCannotBeSavedIsStillReported) {
  for (const std::string device : {"/dev/null", "/dev/full"}) {
    recording = device;
    const Outcome outcome = trace_script(R"("$0" init launch=5)", {"--format", "json"});
    EXPECT_NE(outcome.errors.find("\"kernels\": 5,"), std::string::npos) << outcome;
    EXPECT_EQ(outcome.errors.find("The recording was not saved") != std::string::npos, device == "/dev/full");
  }
}

TEST_F(PosixCapture, LeavesOnePrivateFile) {
  using std::filesystem::perms;
  trace_steps("init launch=1");
  EXPECT_EQ(std::filesystem::status(recording).permissions(), perms::owner_read | perms::owner_write);
  EXPECT_EQ(std::distance(std::filesystem::directory_iterator(folder.path()), {}), 1);
}

TEST_F(PosixCapture, FollowsChildProcessesAndSurvivesAFork) {
  trace_script(R"("$0" init launch=2 fork launch=1 & "$0" push=a fork init launch=4; wait)");
  const Trace trace = store::read_recording(recording);
  EXPECT_EQ(trace.processes.size(), 2);
  EXPECT_EQ(trace.operations.size(), 7);
  EXPECT_TRUE(trace.complete);
}

TEST_F(PosixCapture, OfEachRankGoesToItsOwnFile) {
  recording = folder.path() / "run.%r.dprobe";
  trace_script(R"(RANK=0 "$0" init launch=1; RANK=3 "$0" init launch=2)");
  EXPECT_EQ(store::read_recording(folder.path() / "run.0.dprobe").operations.size(), 1);
  EXPECT_EQ(store::read_recording(folder.path() / "run.3.dprobe").provenance.rank, 3);

  environment.insert({{"SLURM_PROCID", "5"}, {"SLURM_STEP_NUM_TASKS", "8"}});
  EXPECT_EQ(trace_script(R"("$0" init launch=4)").errors, "");
  EXPECT_EQ(store::read_recording(folder.path() / "run.5.dprobe").operations.size(), 4);
  recording = folder.path() / "run.dprobe";
  EXPECT_EQ(trace_script("true").status, 2);
}

TEST_F(PosixStacks, SamplingKeepsTheStatusOfEveryProcess) {
  const Outcome outcome =
      trace_script(R"("$0" init threads=200 sleep=200 exit=3; echo $?; exec "$0" init sleep=100 kill)", {"--stacks"});
  EXPECT_EQ(std::tie(outcome.status, outcome.output), std::tuple(137, "3\n"));
}

}  // namespace
}  // namespace dispatchprobe::test

#include "tracing/outcome.hpp"

#include <gmock/gmock.h>

#include "jobs/inputs/find_traces.hpp"
#include "record/tracing.hpp"
#include "tracing/monitor.hpp"
#include "tracing/recordings.hpp"

namespace dispatchprobe::test {
namespace {

using record::NoticeKind;

// This process plays one of the program's, which is still running.
class Notices : public testing::Test {
 protected:
  std::vector<std::string> warnings_after(std::initializer_list<std::pair<NoticeKind, int>> notices,
                                          std::optional<int> status) const {
    std::filesystem::remove(settings.notices_file());
    for (const auto& [kind, number] : notices) record::send_notice(settings.notices_file(), kind, number, "server");
    tracing::Roster roster(settings.notices_file());
    roster.update();
    return tracing::explain_outcome(roster, settings, status);
  }

  platform::TemporaryFolder folder;
  record::InjectionSettings settings{.control_folder = folder.path()};
};

TEST_F(Notices, TellOfAProcessThatOutlivesTheProgram) {
  const auto ending = [&](int as_set) {
    using enum NoticeKind;
    return warnings_after({{started, -1}, {capturing, 0}, {thread, 1}, {finished, as_set}}, 0);
  };
  EXPECT_THAT(ending(0), testing::ElementsAre(testing::HasSubstr("(server) ran on")));
  EXPECT_THAT(ending(1), testing::IsEmpty());
}

TEST_F(Notices, TellOfACaptureWithoutWork) {
  using enum NoticeKind;
  EXPECT_THAT(warnings_after({{started, -1}, {capturing, 0}, {finished, 1}}, std::nullopt),
              testing::ElementsAre(testing::HasSubstr("no launch or copy")));
  EXPECT_THAT(warnings_after({{started, -1}, {capturing, 0}}, std::nullopt), testing::IsEmpty());
}

TEST(Title, HoldsNoVariablesButCudas) {
  EXPECT_EQ(tracing::title_of_command({"/bin/env", "HF_TOKEN=secret", "CUDA_VISIBLE_DEVICES=1", "python", "lr=0.1"}),
            "env HF_TOKEN=… CUDA_VISIBLE_DEVICES=1 python lr=0.1");
  EXPECT_EQ(tracing::title_of_command({"sh", "-c", "cd x; KEY2=secret ./app"}), "sh -c cd x; KEY2=…");
  EXPECT_EQ(tracing::title_of_command({"srun", "--export=ALL,KEY=secret", "--top_1=5"}),
            "srun --export=ALL,KEY=… --top_1=5");
  EXPECT_EQ(tracing::title_of_command({"app", std::string(100, 'x')}), "app …");
}

TEST(PasteableCommand, IsWholeAndQuotedOrElseEmpty) {
  EXPECT_EQ(tracing::pasteable_command({"./bin/app", "two words", "$HOME", ""}), "./bin/app 'two words' '$HOME' ''");
  EXPECT_EQ(tracing::pasteable_command({"env", "HF_TOKEN=secret", "app"}), "");
  EXPECT_EQ(tracing::pasteable_command({"app", std::string(100, 'x')}), "");
  EXPECT_EQ(tracing::pasteable_command({"app", "\x1B[2J"}), "");
}

class Parts : public testing::Test {
 protected:
  tracing::TracedProcess& add_process(std::optional<int> rank, bool submitted) {
    const auto id = std::ssize(processes) + 1;
    const auto part = folder.path() / ("process-" + std::to_string(id) + ".dprobe");
    store::Writer writer(part);
    writer.add(CallRecord{100, 200, {id, id}, writer.intern("cuInit")});
    writer.end_part();
    processes.push_back({.id = id, .rank = rank, .part = part, .submitted = submitted});
    return processes.back();
  }

  std::vector<std::filesystem::path> save() const {
    const tracing::RankedPath destination((folder.path() / "run.%r.dprobe").string());
    return tracing::save_recordings(processes, {}, {.parts_folder = folder.path()}, destination).files;
  }

  std::filesystem::path file_of(const std::string& rank) const { return folder.path() / ("run." + rank + ".dprobe"); }

  platform::TemporaryFolder folder;
  std::vector<tracing::TracedProcess> processes;
};

// As on the second host of a job, whose rank 0 is written from the first.
TEST_F(Parts, OfAnIdleLauncherMakeNoRankOfTheirOwn) {
  add_process(std::nullopt, false).framework = "pytorch";
  add_process(8, true);
  add_process(9, false);
  ASSERT_EQ(save(), (std::vector{file_of("8"), file_of("9")}));
  const Trace first = store::read_recording(file_of("8"));
  EXPECT_EQ(first.processes.size(), 2);
  EXPECT_EQ(first.provenance.framework, "");
  EXPECT_TRUE(first.complete);
}

TEST_F(Parts, OfAWorkingParentAreRankZero) {
  add_process(std::nullopt, true).framework = "pytorch";
  add_process(1, true);
  ASSERT_EQ(save(), (std::vector{file_of("0"), file_of("1")}));
  EXPECT_EQ(store::read_recording(file_of("0")).provenance.framework, "pytorch");
}

TEST_F(Parts, ThatLackAProcessAreIncomplete) {
  add_process(0, true);
  processes.push_back({.id = 7, .rank = 0});
  EXPECT_FALSE(store::read_recording(save().at(0)).complete);
}

TEST_F(Parts, ThatAreLeftBehindReadAsOneFileAProcess) {
  const tracing::TracedProcess& process = add_process(0, true);
  store::Writer(process.side_file(tracing::readings_extension)).end_part();
  EXPECT_THAT(jobs::find_traces(std::vector{folder.path()}).files,
              testing::ElementsAre(testing::Field(&jobs::TraceFile::path, process.part)));
}

using EarlyEnd = Tracing;

TEST_F(EarlyEnd, BeforeTheFirstRecordIsWrittenIsIncomplete) {
  EXPECT_FALSE(trace_steps("init launch=1 kill", {}, 137).complete);
}

}  // namespace
}  // namespace dispatchprobe::test

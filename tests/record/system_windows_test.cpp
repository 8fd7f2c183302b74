// What only Windows does: its search for libraries and programs, its names for CUPTI, and its driver models.
#include <gmock/gmock.h>

#include <fstream>

#include "base/error.hpp"
#include "platform/cupti_places.hpp"
#include "record/tracing.hpp"
#include "support/places.hpp"

namespace dispatchprobe::test {
namespace {

namespace fs = std::filesystem;
using testing::HasSubstr;

class Windows : public Tracing {
 protected:
  static fs::path place(const fs::path& file, const fs::path& destination) {
    fs::create_directories(destination);
    fs::copy_file(file, destination / file.filename());
    return destination / file.filename();
  }
};

TEST_F(Windows, LoadsNoDriverFromTheCurrentFolderOrFromBesideTheProgram) {
  place(product_path().parent_path() / "stand-in-driver/nvcuda.dll", folder.path());
  const fs::path program = place(product_path(), folder.path());
  const fs::path before = fs::current_path();
  fs::current_path(folder.path());
  const Outcome outcome = run_program({program, {"devices"}, {{"PATH", ".;"}}});
  fs::current_path(before);
  EXPECT_EQ(outcome.status, 3) << outcome;
  EXPECT_THAT(outcome.errors, HasSubstr("nvcuda.dll is neither in System32 nor on PATH"));
}

TEST_F(Windows, NamesADriverThatDoesNotLoad) {
  write_file(folder.path() / "nvcuda.dll", "damaged");
  const Outcome outcome = run_product({"devices"}, {{"Path", folder.path().string()}});
  EXPECT_EQ(outcome.status, 3) << outcome;
  EXPECT_THAT(outcome.errors, HasSubstr((folder.path() / "nvcuda.dll").string() + ": "));
}

TEST_F(Windows, KnowsEachCuptisCudaVersionByItsDate) {
  for (const char* date : {"2022.3.0", "2022.4.1", "2025.2.1", "2025.3.0", "2026.1.0"})
    write_file(folder.path() / (std::string("cupti64_") + date + ".dll"), "");
  EXPECT_THAT(platform::cupti_files_in(folder.path(), 12),
              testing::ElementsAre(folder.path() / "cupti64_2025.2.1.dll", folder.path() / "cupti64_2022.4.1.dll"));
  EXPECT_THAT(platform::cupti_files_in(folder.path(), 13),
              testing::ElementsAre(folder.path() / "cupti64_2026.1.0.dll", folder.path() / "cupti64_2025.3.0.dll"));
}

TEST_F(Windows, FindsCuptiInPyTorchAndUnderCudaPath) {
  place(stand_in_cupti_file(), folder.path() / "Lib/site-packages/torch/lib");
  environment[record::cupti_variable] = environment["CUDA_HOME"] = environment["CUDA_PATH"] = "";
  EXPECT_TRUE(warns(trace_steps("init launch=1"), "this driver needs cupti64_*.dll"));
  environment["VIRTUAL_ENV"] = folder.path().string();
  EXPECT_EQ(trace_steps("init launch=2").operations.size(), 2);
  environment["VIRTUAL_ENV"] = "";
  environment["CUDA_PATH"] = (tracing_stand_ins() / "toolkit").string();
  EXPECT_EQ(trace_steps("init launch=3").operations.size(), 3);
}

TEST_F(Windows, TakesAnyLanguageInPathsAndWritesUtf8) {
  const fs::path foreign = folder.path() / L"\u8A66\u9A13 \u00E9\U0001F680";
  fs::create_directory(foreign);
  ASSERT_TRUE(foreign.string().ends_with("試験 é🚀"));
  environment["TMPDIR"] = foreign.string();
  recording = foreign / L"\u0416.dprobe";
  EXPECT_EQ(trace_steps("init launch=3").operations.size(), 3);
  EXPECT_EQ(std::distance(fs::directory_iterator(foreign), {}), 1);
  const Outcome outcome = run_product({"analyze", recording.string()});
  EXPECT_THAT(outcome.output, testing::AllOf(HasSubstr(" · "), testing::Not(HasSubstr("\r")))) << outcome;
}

TEST_F(Windows, GivesNoArgumentsToABatchFile) {
  write_file(folder.path() / "train.cmd", "@echo ran");
  const Outcome outcome = trace_command({}, {(folder.path() / "train").string(), "a&b"});
  EXPECT_EQ(std::tie(outcome.status, outcome.output), std::tuple(2, ""));
  EXPECT_THAT(outcome.errors, HasSubstr("cmd /c"));
}

TEST_F(Windows, FollowsAProgramThatAnotherStarts) {
  const Outcome outcome = trace_command(
      {}, {platform::environment_variable("ComSpec").value(), "/c", tracing_program().string(), "init", "launch=4"});
  EXPECT_EQ(store::read_recording(recording).operations.size(), 4) << outcome;
}

TEST_F(Windows, RefusesAnOutputThatCannotBeReplacedBeforeTheWork) {
  const std::ofstream held(folder.path() / "open.csv");
  EXPECT_THROW(platform::PendingFile{folder.path() / "open.csv"}, BadInput);
  EXPECT_THROW(platform::PendingFile{folder.path() / "12:30.json"}, BadInput);
  EXPECT_NO_THROW(platform::PendingFile("NUL").commit("gone"));
}

TEST_F(Windows, RunAndTraceNameTheDriverModel) {
  const std::map<std::string, std::string> answers{{"STAND_IN_DRIVER_MODEL", "0"},
                                                   {"STAND_IN_PENDING_DRIVER_MODEL", "2"}};
  const Words run{"run", "--pattern", "h2d-k-d2h", "--strategy", "flush", "--samples", "7"};
  const Outcome outcome = run_product(run, with_stand_in_driver_and_nvml(answers));
  EXPECT_THAT(outcome.output, HasSubstr("Windows (WDDM) · Windows (MCDM) after a restart")) << outcome;
  EXPECT_THAT(outcome.output, testing::ContainsRegex("Driver model +WDDM"));

  auto without_nvml = with_stand_in_driver();
  without_nvml["STAND_IN_DRIVER_MODEL"] = "1";
  EXPECT_THAT(run_product(run, without_nvml).output, HasSubstr("Windows (TCC)"));

  environment.insert(answers.begin(), answers.end());
  const Machine machine = trace_steps("init launch=1").machine;
  EXPECT_EQ(std::tie(machine.os, machine.driver_model, machine.pending_driver_model, machine.driver_version),
            std::tuple("Windows", DriverModel::wddm, DriverModel::mcdm, "580.88"));
}

}  // namespace
}  // namespace dispatchprobe::test

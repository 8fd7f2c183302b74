#include <gmock/gmock.h>

#include "platform/files.hpp"
#include "support/places.hpp"
#include "support/product.hpp"

namespace dispatchprobe::test {
namespace {

using testing::HasSubstr;

// A copy of scripts/, on a PATH with the basic tools and only the stand-ins that a test adds. Nothing is installed.
class Scripts : public testing::Test {
 protected:
  Scripts() {
    std::filesystem::copy(source_root() / "scripts", root() / "scripts", std::filesystem::copy_options::recursive);
    std::filesystem::create_directory(root() / "bin");
    for (const char* tool :
         {"awk", "bash", "cat", "cmp", "cp", "dirname", "env", "ls", "mkdir", "nproc", "rm", "sed", "sort"}) {
      std::filesystem::create_symlink(platform::find_on_path(tool).value(), root() / "bin" / tool);
    }
    stand_in("bin/nvcc", "echo 'release 13.0, V13.0.88'");
  }

  const std::filesystem::path& root() const { return folder_.path(); }

  void stand_in(const std::string& name, const std::string& body) const {
    std::filesystem::create_directories((root() / name).parent_path());
    write_file(root() / name, "#!/usr/bin/env bash\n" + body + "\n");
    std::filesystem::permissions(root() / name, std::filesystem::perms::owner_all);
  }

  Outcome run_script(const std::string& name, const std::vector<std::string>& arguments = {}) const {
    platform::Command command{root() / "scripts" / name, arguments, {{"PATH", (root() / "bin").string()}}};
    for (const char* variable : {"CXX", "CUDA_HOME", "CUDA_PATH", "CONDA_EXE", "MAMBA_EXE", "DISPATCHPROBE_SETUP"}) {
      command.environment[variable] = "";
    }
    return run_program(command);
  }

  Outcome tally(const std::string& ctest, const std::string& cases) const {
    write_file(root() / "ctest.xml", ctest);
    write_file(root() / "unit.xml", cases);
    return run_program({"awk",
                        {"-f", (root() / "scripts/lib/tally.awk").string(), (root() / "ctest.xml").string(),
                         (root() / "unit.xml").string()}});
  }

 private:
  platform::TemporaryFolder folder_;
};

TEST_F(Scripts, NameWhatToInstallWhereTheyCannot) {
  stand_in("bin/nvcc", "echo 'release 12.4, V12.4.131'");
  const Outcome outcome = run_script("build");
  EXPECT_EQ(outcome.status, 2);
  EXPECT_THAT(outcome.errors, testing::ContainsRegex("CUDA toolkit 12.8 or later.*g\\+\\+ cmake.*libfmt-dev"));
  EXPECT_THAT(outcome.errors, testing::Not(HasSubstr("libgtest-dev")));
}

TEST_F(Scripts, AskAptForOnlyWhatIsMissing) {
  stand_in("bin/c++", "[[ $(cat) != *simdjson* ]]");
  stand_in("bin/cmake", "true");
  stand_in("bin/sudo", "\"$@\"");
  stand_in("bin/apt-get", "echo \"apt-get $*\"");
  const Outcome outcome = run_script("build");
  EXPECT_EQ(outcome.status, 0) << outcome;
  EXPECT_THAT(outcome.errors, HasSubstr("--no-install-recommends ninja-build libsimdjson-dev\n"));
}

TEST_F(Scripts, TurnToCondaOnceWhereThereIsNoToolkit) {
  stand_in("bin/nvcc", "echo 'release 11.8, V11.8.89'");
  stand_in("bin/cmake", "true");
  stand_in("bin/mamba", "echo \"mamba $*\"; mkdir -p \"$5\"");
  EXPECT_THAT(run_script("build").errors, testing::ContainsRegex("mamba env create .*scripts/conda/build.yml"));
  const Outcome again = run_script("build");
  EXPECT_EQ(again.status, 0);
  EXPECT_EQ(again.errors, "");
}

TEST_F(Scripts, StartShowsTheDemoOnlyForWantOfAGpu) {
  stand_in("scripts/build", "true");
  for (const int status : {0, 3, 4}) {
    stand_in("build/dispatchprobe", "echo \"$1\"; [[ $1 == demo ]] || exit " + std::to_string(status));
    const Outcome outcome = run_script("start");
    EXPECT_EQ(outcome.output, status == 3 ? "run\ndemo\n" : "run\n");
    EXPECT_EQ(outcome.status, status == 3 ? 0 : status);
  }
}

TEST_F(Scripts, OnlyStartBuildsForThisGpuAlone) {
  stand_in("bin/cmake", R"([[ $1 == --build ]] || echo "$*" >>"${0%/*}/configured")");
  stand_in("build/dispatchprobe", "true");
  write_file(root() / "scripts/packages.txt", "");
  ASSERT_EQ(run_script("start").status, 0);
  write_file(root() / "build/CMakeCache.txt", "DISPATCHPROBE_CUDA_ARCHITECTURES:STRING=native\n");
  ASSERT_EQ(run_script("build").status, 0);
  EXPECT_THAT(read_file(root() / "bin/configured"),
              testing::ContainsRegex("ARCHITECTURES=native\n.* -UDISPATCHPROBE_CUDA_ARCHITECTURES "));
}

TEST_F(Scripts, SanitizeWithClangOnlyWhereItIsInstalled) {
  write_file(root() / "scripts/packages.txt", "sanitize program clang++-19 clang-19\n");
  stand_in("bin/cmake", "echo \"compiler: ${CXX:-default}\"");
  EXPECT_THAT(run_script("test", {"--sanitize"}).errors, HasSubstr("compiler: default"));
  stand_in("bin/clang++-19", "true");
  EXPECT_THAT(run_script("test", {"--sanitize"}).errors, HasSubstr("compiler: clang++-19"));
  EXPECT_THAT(run_script("test").errors, HasSubstr("compiler: default"));
}

TEST_F(Scripts, CheckToolchainsRefusesAnUnknownNameBeforeBuildingAny) {
  const Outcome outcome = run_script("check-toolchains", {"aarch64", "cuda-11.8"});
  EXPECT_EQ(outcome.status, 2);
  EXPECT_THAT(outcome.errors, testing::StartsWith("check-toolchains: there is no toolchain 'cuda-11.8'"));
}

TEST_F(Scripts, BundleLeavesAnotherFolderAlone) {
  const Outcome outcome = run_script("bundle", {root().string()});
  EXPECT_EQ(outcome.status, 2);
  EXPECT_THAT(outcome.errors, HasSubstr("is not a bundle"));
  EXPECT_TRUE(std::filesystem::exists(root() / "bin/nvcc"));
}

TEST_F(Scripts, TallyNamesSkippedAndFailedCases) {
  const Outcome outcome = tally("<testcase name=\"unit\" status=\"fail\">\n<testcase name=\"other\" status=\"run\">\n",
                                R"(<testcase name="Passes" status="run" classname="A" />
                                   <testcase name="Skips" status="run" classname="A">
                                     <skipped message="a.cpp:7&#x0A;no GPU"></skipped>
                                   <testcase name="Fails" status="run" classname="A">
                                     <failure message="once"></failure>
                                     <failure message="twice"></failure>)");
  EXPECT_EQ(outcome.output,
            "Skipped: no GPU\n  unit: A.Skips\nFailed:\n  unit: A.Fails\n2 passed, 1 failed, 1 skipped\n");
  EXPECT_EQ(outcome.status, 1);
}

TEST_F(Scripts, TallyCountsAProgramThatFailedAfterItsCasesPassed) {
  const Outcome outcome =
      tally(R"(<testcase name="unit" status="fail">)", R"(<testcase name="Passes" status="run" />)");
  EXPECT_THAT(outcome.output, testing::EndsWith("1 passed, 1 failed, 0 skipped\n"));
}

}  // namespace
}  // namespace dispatchprobe::test

#include <archive.h>
#include <archive_entry.h>
#include <gmock/gmock.h>

#include "cli/workspace.hpp"
#include "support/places.hpp"

namespace dispatchprobe::test {
namespace {

using testing::HasSubstr;
using Entries = std::vector<std::pair<std::string, std::string>>;

class WrappedFiles : public Workspace {
 protected:
  static constexpr int kernels_a_rank = 160;

  std::string rank(int number) const {
    Chain chain = starved_chain;
    chain.rank = number;
    return read_file(write("scratch/rank.json", chain));
  }

  std::string pack(const std::string& name, int format, int filter, const Entries& entries) const {
    const std::unique_ptr<archive, decltype(&archive_write_free)> out(archive_write_new(), archive_write_free);
    archive_write_set_format(out.get(), format);
    archive_write_add_filter(out.get(), filter);
    EXPECT_EQ(archive_write_open_filename(out.get(), path(name).c_str()), ARCHIVE_OK);
    for (const auto& [entry_name, bytes] : entries) {
      const std::unique_ptr<archive_entry, decltype(&archive_entry_free)> entry(archive_entry_new(),
                                                                                archive_entry_free);
      archive_entry_set_pathname(entry.get(), entry_name.c_str());
      archive_entry_set_filetype(entry.get(), AE_IFREG);
      archive_entry_set_size(entry.get(), std::ssize(bytes));
      archive_write_header(out.get(), entry.get());
      archive_write_data(out.get(), bytes.data(), bytes.size());
    }
    return path(name);
  }

  static nlohmann::json totals_of(const std::string& file) { return json_from({"analyze", file})["totals"]; }
};

TEST_F(WrappedFiles, AnArchiveReadsAsItsFolder) {
  const Entries job{{"job/rank0.json", rank(0)}, {"job/rank1.json", rank(1)}, {"job/train.log", "step 1"}};
  for (const auto& [name, format, filter] : {std::tuple("job.zip", ARCHIVE_FORMAT_ZIP, ARCHIVE_FILTER_NONE),
                                             {"job.tar.gz", ARCHIVE_FORMAT_TAR_USTAR, ARCHIVE_FILTER_GZIP},
                                             {"job.tar.zst", ARCHIVE_FORMAT_TAR_USTAR, ARCHIVE_FILTER_ZSTD}}) {
    EXPECT_EQ(totals_of(pack(name, format, filter, job))["kernels"], 2 * kernels_a_rank) << name;
  }
  EXPECT_EQ(totals_of(pack("one.zst", ARCHIVE_FORMAT_RAW, ARCHIVE_FILTER_ZSTD, {{"one", rank(0)}}))["kernels"],
            kernels_a_rank);
}

TEST_F(WrappedFiles, AnEntryCannotBeWrittenOutsideTheScratchFolder) {
  const std::string outside = path("outside.json");
  const std::string archive = pack("job.tar", ARCHIVE_FORMAT_TAR_PAX_INTERCHANGE, ARCHIVE_FILTER_NONE,
                                   {{outside, rank(0)}, {"../../../../../.." + outside, rank(1)}});
  run_product({"analyze", archive});
  EXPECT_FALSE(std::filesystem::exists(outside));
}

TEST_F(WrappedFiles, AnArchiveThatIsCutShortIsIncomplete) {
  const std::string whole = read_file(pack("job.tar", ARCHIVE_FORMAT_TAR_USTAR, ARCHIVE_FILTER_NONE,
                                           {{"rank0.json", rank(0)}, {"rank1.json", rank(1)}}));
  const auto totals = totals_of(write("cut.tar", whole.substr(0, whole.size() * 3 / 4)));
  EXPECT_GE(totals["kernels"], kernels_a_rank);
  EXPECT_EQ(totals["complete"], false);
}

TEST_F(WrappedFiles, OfAFolderForEachStepTheLastIsTaken) {
  for (const char* step : {"steps/iteration_9/", "steps/iteration_10/"}) {
    for (const int number : {0, 1}) write(step + ("rank" + std::to_string(number)) + ".json", rank(number));
  }
  const auto report = json_from({"analyze", path("steps")});
  EXPECT_EQ(report["totals"]["kernels"], 2 * kernels_a_rank);
  EXPECT_THAT(report["warnings"].dump(), HasSubstr("the last by name, iteration_10"));
}

TEST_F(WrappedFiles, AHoleOfZerosNeverLosesKernelsSilently) {
  const std::string whole = rank(0);
  for (std::size_t at = 500; at + 5000 < whole.size(); at += 1531) {
    const auto totals = totals_of(write("hole.json", std::string(whole).replace(at, 4096, 4096, '\0')));
    EXPECT_EQ(totals["complete"], false) << at;
    EXPECT_GE(totals["kernels"], kernels_a_rank - 20) << at;
  }
}

TEST_F(WrappedFiles, ADashIsStandardInputAndAPageOutlivesAClosedOutput) {
  if (on_windows) GTEST_SKIP() << "it needs a POSIX shell";
  run_program({"sh",
               {"-c", R"("$0" analyze - --details --html "$2" <"$1" | true)", product_path().string(),
                write("rank.json", rank(0)), path("page.html")}});
  EXPECT_THAT(read_file(path("page.html")), HasSubstr("launch-bound"));
}

}  // namespace
}  // namespace dispatchprobe::test

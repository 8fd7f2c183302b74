#include <gtest/gtest.h>

#include <algorithm>
#include <map>
#include <set>
#include <sstream>
#include <vector>

#include "support/places.hpp"

namespace dispatchprobe {
namespace {

struct Include {
  std::filesystem::path file;  // below src/
  std::string header;
  bool ours = false;  // written with quotes
};

std::string top_folder(const std::filesystem::path& path) { return path.begin()->string(); }

std::vector<Include> includes_below(const std::filesystem::path& root) {
  const std::set<std::string> sources{".cpp", ".hpp", ".h", ".cu", ".cuh"};
  constexpr std::string_view directive = "#include ";
  std::vector<Include> includes;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(root)) {
    if (!sources.contains(entry.path().extension().string())) continue;
    std::istringstream lines(test::read_file(entry.path()));
    for (std::string line; std::getline(lines, line);) {
      if (!line.starts_with(directive)) continue;
      const std::size_t start = directive.size() + 1;
      includes.push_back({entry.path().lexically_relative(root),
                          line.substr(start, line.find_first_of("\">", start) - start), line[start - 1] == '"'});
    }
  }
  return includes;
}

bool may_include(const std::string& folder, const std::string& other) {
  static const std::map<std::string, std::set<std::string>> extra{
      {"store", {"formats"}},
      {"record", {"store", "formats"}},
      {"catalog", {"workload"}},
      {"analysis", {"catalog"}},
      {"twin", {"analysis"}},
      {"report", {"preflight"}},
      {"preflight", {"gpu"}},
      {"measure", {"analysis", "catalog", "gpu", "preflight", "record", "report", "twin", "workload"}},
      {"tracing", {"formats", "gpu", "measure", "record", "store"}},
      {"watch", {"formats", "gpu", "measure", "record", "report"}},
      {"cli", {"jobs", "measure", "record", "report", "workload"}}};
  if (other == folder || other == "base") return true;
  if (folder == "base") return false;
  if (other == "model") return true;
  if (folder == "model" || other == "cli") return false;
  if (other == "platform" || folder == "jobs") return true;
  return extra.contains(folder) && extra.at(folder).contains(other);
}

TEST(Layout, FoldersIncludeOnlyWhatTheyMay) {
  const auto root = test::source_root() / "src";
  int checked = 0;
  for (const Include& include : includes_below(root)) {
    EXPECT_EQ(include.header.find(".."), std::string::npos) << include.file << " includes " << include.header;
    if (!include.ours || !std::filesystem::is_directory(root / top_folder(include.header))) continue;
    EXPECT_TRUE(may_include(top_folder(include.file), top_folder(include.header)))
        << include.file << " includes " << include.header;
    ++checked;
  }
  EXPECT_GT(checked, 0);
}

TEST(Layout, JobsHoldsOneFileForEachCommandAndFewOthers) {
  const std::set<std::string> others{"CMakeLists", "demos", "public_api", "check_files", "gates", "inputs", "output"};
  for (const auto& entry : std::filesystem::directory_iterator(test::source_root() / "src/jobs")) {
    const std::string name = entry.path().stem().string();
    EXPECT_TRUE(others.contains(name) || std::filesystem::exists(test::source_root() / "src/cli" / (name + ".cpp")))
        << entry.path() << " is not named for a command";
  }
}

TEST(Layout, OnlyThePlatformFolderUsesTheSystemsHeaders) {
  const std::set<std::string> systems{"dirent.h", "dlfcn.h",   "execinfo.h", "fcntl.h", "link.h",    "poll.h",
                                      "sched.h",  "pthread.h", "signal.h",   "spawn.h", "termios.h", "unistd.h",
                                      "sys",      "linux",     "windows.h",  "io.h"};
  int allowed = 0;
  for (const Include& include : includes_below(test::source_root() / "src")) {
    if (include.ours || !systems.contains(top_folder(include.header))) continue;
    const bool in_place = top_folder(include.file) == "platform" &&
                          (include.file.extension() == ".cpp" || include.file.stem() == "win32");
    EXPECT_TRUE(in_place) << include.file << " includes " << include.header;
    allowed += in_place ? 1 : 0;
  }
  EXPECT_GT(allowed, 0);
}

TEST(Layout, PublicHeadersNeedOnlyTheStandardLibrary) {
  const auto includes = includes_below(test::source_root() / "include");
  ASSERT_FALSE(includes.empty());
  for (const Include& include : includes) {
    const bool standard = !include.ours && include.header.find_first_of("./") == std::string::npos;
    EXPECT_TRUE(standard || top_folder(include.header) == "dispatchprobe") << include.file << ": " << include.header;
  }
}

}  // namespace
}  // namespace dispatchprobe

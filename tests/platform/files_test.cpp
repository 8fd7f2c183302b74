#include "platform/files.hpp"

#include <gtest/gtest.h>

#include "base/error.hpp"
#include "support/places.hpp"
#include "support/product.hpp"

namespace dispatchprobe::platform {
namespace {

TEST(PendingFile, TheOldFileStaysUntilTheNewOneIsCommitted) {
  const TemporaryFolder folder;
  const auto path = folder.path() / "report";
  test::write_file(path, "old");
  {
    const PendingFile abandoned(path);
    test::write_file(abandoned.path(), "half");
  }
  EXPECT_EQ(test::read_file(path), "old");
  EXPECT_EQ(std::distance(std::filesystem::directory_iterator(folder.path()), {}), 1);
  PendingFile(path).commit("new");
  EXPECT_EQ(test::read_file(path), "new");
}

TEST(PendingFile, ALinkIsWrittenThrough) {
  if (test::on_windows) GTEST_SKIP() << "making a link needs privileges on Windows";
  const TemporaryFolder folder;
  test::write_file(folder.path() / "target", "old");
  std::filesystem::create_symlink("target", folder.path() / "link");
  PendingFile(folder.path() / "link").commit("new");
  EXPECT_EQ(test::read_file(folder.path() / "target"), "new");
}

TEST(PendingFile, ADeviceThatFillsUpIsReported) {
  if (!std::filesystem::exists("/dev/full") || test::on_windows) GTEST_SKIP() << "this system has no full device";
  for (const std::size_t bytes : {1, 100'000}) {
    EXPECT_THROW(PendingFile("/dev/full").commit(std::string(bytes, 'x')), BadInput) << bytes;
  }
}

TEST(PendingFile, AnImpossibleDestinationIsRefusedAtOnce) {
  const TemporaryFolder folder;
  EXPECT_THROW(PendingFile{folder.path()}, BadInput);
  EXPECT_THROW(PendingFile{folder.path() / "absent" / "report"}, BadInput);
}

}  // namespace
}  // namespace dispatchprobe::platform

#include "base/shell.hpp"

#include <gtest/gtest.h>

namespace dispatchprobe {
namespace {

TEST(ShellWord, QuotesAllThatAShellWouldActOn) {
  EXPECT_EQ(posix_shell_word("runs/rank-0.nsys-rep"), "runs/rank-0.nsys-rep");
  EXPECT_EQ(posix_shell_word(""), "''");
  EXPECT_EQ(posix_shell_word("$(date) *"), "'$(date) *'");
  EXPECT_EQ(posix_shell_word("it's"), R"('it'\''s')");
}

TEST(PowerShellWord, DoublesEveryKindOfQuote) {
  EXPECT_EQ(powershell_word(R"(C:\traces\a.sqlite)"), R"(C:\traces\a.sqlite)");
  EXPECT_EQ(powershell_word("a,b"), "'a,b'");
  EXPECT_EQ(powershell_word("it's $x; it’s"), "'it''s $x; it’’s'");
}

}  // namespace
}  // namespace dispatchprobe

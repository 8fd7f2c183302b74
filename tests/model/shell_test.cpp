#include "model/shell.hpp"

#include <gtest/gtest.h>

namespace dispatchprobe {
namespace {

TEST(ShellWord, QuotesAllThatAShellWouldActOn) {
  EXPECT_EQ(shell_word("runs/rank-0.nsys-rep"), "runs/rank-0.nsys-rep");
  EXPECT_EQ(shell_word(""), "''");
  EXPECT_EQ(shell_word("$(date) *"), "'$(date) *'");
  EXPECT_EQ(shell_word("it's"), R"('it'\''s')");
}

}  // namespace
}  // namespace dispatchprobe
